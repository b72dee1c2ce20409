/*
 * Lists a million functions in shards, so that they need not be in memory at once. A first walk
 * over the symbols counts them by offset. If they are too many, each later walk takes those of one
 * range of offsets.
 */
#ifndef FIND_SHARDS_H
#define FIND_SHARDS_H

#include "find/symbols.h"

/* Each shard costs a pass over the symbols. */
enum { FUNCTIONS_IN_SHARD = 1 << 18 };

/* A zeroed struct is ready for the first walk. */
struct shards {
	bool is_split;       /* the first walk has found too many */
	uint64_t start, end; /* the offsets of the present shard; both 0 in the first walk */
	struct address_range values; /* of its symbols */

	/* Private. */
	size_t seen, next_slice;
	struct slice {
		size_t count;
		struct address_range values;
	} slices[4096];
};

/* Call this for each function that a walk finds. Returns false if it is not to be kept. */
bool shards_take(struct shards *shards, const struct target *target, uint64_t offset,
		 uint64_t value);

/* Sets up the next walk. False if no shard is left. */
bool shards_advance(struct shards *shards, const struct target *target);

#endif
