/* LEB128: seven bits a byte, the lowest first. */
#ifndef FORMATS_LEB_H
#define FORMATS_LEB_H

#include <stdbool.h>
#include <stdint.h>

/* Starts with the weight 1. After ten bytes that is 0. */
struct leb {
	uint64_t value, weight;
};

/* Tells whether another byte follows. Most of what DWARF holds passes here, so it is no call. */
static inline bool leb_add(struct leb *leb, unsigned byte, bool is_signed)
{
	leb->value += (byte & 0x7f) * leb->weight;
	leb->weight <<= 7;
	if (byte & 0x80)
		return true;
	if (is_signed && byte & 0x40)
		leb->value -= leb->weight;
	return false;
}

#endif
