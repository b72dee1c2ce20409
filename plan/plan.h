/* What to probe, complete before anything is written. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "find/functions.h"

struct plan_request {
	bool wants_entry, wants_return;
	bool force;
	char *const *fetch_arguments;
	size_t fetch_count;
};

/* One offset. Both argument lists are in the kernel's syntax, each argument after a space. */
struct probe {
	const struct function *function; /* its best-known selected name */
	const struct function *sort_key; /* its first selected name, in the order of numbering */
	const char *entry_arguments;     /* NULL if there is no entry probe */
	const char *return_arguments;    /* NULL if there is no return probe */
};

struct plan {
	const struct target *target;
	char *path; /* what the kernel is given: the target's path, or a descriptor for it */
	struct probe *probes; /* in the order of numbering */
	size_t count;
	struct string_pool strings;
};

/* Reports what it skips. Returns NULL or a whole message; free the plan either way. */
const char *plan_make(struct plan *plan, const struct target *target, struct function_set *set,
		      const struct plan_request *request);
void plan_free(struct plan *plan);

#endif
