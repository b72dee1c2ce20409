/* LEB128: seven bits a byte, the lowest first. */
#ifndef FORMATS_LEB_H
#define FORMATS_LEB_H

#include <stdbool.h>
#include <stdint.h>

/* Initialise as { .weight = 1 }. After ten bytes the weight is 0. */
struct leb {
	uint64_t value, weight;
};

/* Adds a byte, and tells whether another follows. Inline, since most of DWARF passes here. */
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
