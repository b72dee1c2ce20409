/* One comparison in a filter: what it says of a call, and how the kernel can be told the same. */
#ifndef RUN_COMPARISON_H
#define RUN_COMPARISON_H

#include "run/lookup.h"

enum relation { EQUAL, UNEQUAL, AT_MOST, AT_LEAST, LESS, MORE, LIKE, HAS_BITS, RELATION_COUNT };

extern const char *const relation_names[RELATION_COUNT];

/* In this order, "and" is the lesser of two, and "or" the greater. */
enum truth { TRUTH_NO, TRUTH_UNKNOWN, TRUTH_YES };

struct comparison {
	const struct named_value *value;
	enum relation relation;
	char *text; /* if the value is text; the owner frees it */
	long double amount;
	uint64_t bits;
};

/* A fault passes no comparison. A value that is unknown or cut may leave the answer open. */
enum truth comparison_judge(const struct comparison *comparison, const struct call *call);

/* What a kernel's filter says in place of a comparison whose answer is fixed. */
#define KERNELS_YES "common_pid>=0"
#define KERNELS_NO "common_pid<0"

/*
 * The comparison in the kernel's syntax, for the caller to free; or NULL if the kernel might answer
 * otherwise. `field` is a number of that type, or with an empty type the thread's name.
 */
char *comparison_for_kernel(const struct comparison *comparison, const char *field,
			    struct strview type);

#endif
