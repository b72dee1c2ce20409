/*
 * -G: the functions whose calls a run shows. A callee is timed by two sites in its caller: at the
 * call, and where that returns to. So its calls from anywhere else take no trap, its file needs no
 * probe, and neither a pointer nor an exit that cannot be followed hides it.
 */
#ifndef PLAN_CALLEES_H
#define PLAN_CALLEES_H

#include "find/outgoing.h"
#include "plan/points.h"

/* A function whose calls have sites. */
struct tree_caller {
	struct outgoing_calls calls;
	const struct point *root; /* the first that leads to it */
	const char *name;         /* for messages */
	size_t index;
	bool is_matched;   /* it is that point */
	const char *doubt; /* why some of its calls have no site, or NULL; a literal */
};

/* Empty when zeroed. */
struct callees {
	struct tree_caller **callers; /* by their distance from a point */
	size_t count;
	struct number_table by_start;
	struct number_table by_return_address; /* the calls that are seen where they arrive */
	struct matcher *exclusions;            /* of -N */
	size_t exclusion_count;
	bool has_pointers;
};

/* NULL if the function at that address is no caller. */
static inline const struct tree_caller *callees_find(const struct callees *callees,
						     const struct target *target, uint64_t address)
{
	return number_table_get(&callees->by_start, address, (uintptr_t)target);
}

/* Whether -N leaves out the function that has this offset among these names. */
bool callees_exclude(const struct callees *callees, const struct function_set *names,
		     const struct target *target, uint64_t offset);

void callees_free(struct callees *callees);

#endif
