/*
 * Finds all the code that belongs to some functions, so that -C can tell their probes: their own
 * bytes, each implementation of an IFUNC, and the exits in their cold fragments.
 */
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
	struct ranges code;
	struct ranges others;     /* of unselected functions that start inside `code` */
	const char *opaque_ifunc; /* an IFUNC whose resolver shows no choice, or NULL */
};

/* The extents borrow the set. Returns NULL or a whole message; free them either way. */
const char *extents_of(struct extents *extents, const struct target *target,
		       const struct function_set *set);
void extents_free(struct extents *extents);

bool extents_have(const struct extents *extents, uint64_t offset);

#endif
