/* Signed integers of 128 bits, for exact sums. A 32-bit compiler has no such type. */
#ifndef SUPPORT_WIDE_H
#define SUPPORT_WIDE_H

#include <stdbool.h>
#include <stdint.h>

struct wide {
	uint64_t low, high; /* in two's complement */
};

static inline struct wide wide_of(uint64_t number, bool is_signed)
{
	return (struct wide){ number, is_signed && (int64_t)number < 0 ? UINT64_MAX : 0 };
}

static inline struct wide wide_add(struct wide a, struct wide b)
{
	return (struct wide){ a.low + b.low, a.high + b.high + (a.low + b.low < a.low) };
}

static inline int wide_compare(struct wide a, struct wide b)
{
	if (a.high != b.high)
		return (int64_t)a.high < (int64_t)b.high ? -1 : 1;
	return (a.low > b.low) - (a.low < b.low);
}

/* sum * scale / count, to the nearest integer. */
struct wide wide_mean(struct wide sum, uint64_t count, uint32_t scale);

enum { WIDE_TEXT_SIZE = 48 };

/* In decimal, with a point before the last `decimals` digits. Returns a part of `text`. */
const char *wide_spell(char text[static WIDE_TEXT_SIZE], struct wide number, unsigned decimals);

#endif
