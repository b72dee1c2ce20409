/* All the code that belongs to some functions: their bodies, each choice of an IFUNC, and the exits
 * in their fragments. */
#ifndef FIND_EXTENTS_H
#define FIND_EXTENTS_H

#include "find/functions.h"

/* File offsets, sorted. */
struct ranges {
	struct range {
		uint64_t start, end;
	} * items;
	size_t count;
};

struct extents {
	const struct function_set *set;
	struct ranges fn_cfgs;
	struct ranges others; /* of the functions that start inside those but were not selected */
	const char *opaque_ifunc; /* the name of one whose resolver shows no choice, or NULL */
};

/* They borrow the set. Free them either way. */
const char *extents_of(struct extents *extents, const struct target *target,
		       const struct function_set *set);
void extents_free(struct extents *extents);

bool extents_have(const struct extents *extents, uint64_t offset);

#endif
