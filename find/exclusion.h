/* -N: the functions and markers that are left out, though a pattern has selected them. */
#ifndef FIND_EXCLUSION_H
#define FIND_EXCLUSION_H

#include "find/functions.h"
#include "names.h"

/* Compiles a pattern's `excluded`, under its other rules. As for matcher_compile(). */
const char *exclusion_compile(struct matcher *matcher, const struct pattern *pattern);

/* The first name at this offset that matches, or NULL. A clone has its origin's names too. */
const struct function *exclusion_match(struct matcher *matcher, const struct function_set *set,
				       const struct target *target, uint64_t offset);

/* Takes each function with such a name out of the set. Returns NULL or a whole message. */
const char *exclusion_apply(struct function_set *set, const struct target *target,
			    const struct pattern *pattern);

#endif
