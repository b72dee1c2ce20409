/*
 * A list of a million functions need not be in memory at once. A first walk over the symbols counts
 * them by offset, and if they are too many, each later walk takes those of one range of offsets.
 */
#ifndef FIND_PARTS_H
#define FIND_PARTS_H

#include "find/symbols.h"

/* Each part costs a pass over the symbols. */
enum { FUNCTIONS_IN_PART = 1 << 18 };

/* Starts zeroed. */
struct parts {
	bool is_split;               /* the first walk has found too many */
	uint64_t start, end;         /* the offsets of the present part; both 0 in the first walk */
	struct address_range values; /* of its symbols */

	/* Private. */
	size_t seen, next_slice;
	struct slice {
		size_t count;
		struct address_range values;
	} slices[4096];
};

/* For each function that a walk finds. False if it is not to be kept. */
bool parts_take(struct parts *parts, const struct target *target, uint64_t offset, uint64_t value);

/* Sets up the next walk. False if no part is left. */
bool parts_advance(struct parts *parts, const struct target *target);

#endif
