/* What to probe, complete before anything is written. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "find/functions.h"
#include "plan/arguments.h"

struct plan_request {
	bool wants_entry, wants_return;
	bool force;
	char *const *fetch_arguments;
	size_t fetch_count;
};

struct planned {
	const struct function *function; /* its best-known selected name */
	const struct function *sort_key; /* its first selected name, in the order of numbering */
	const struct fetch_list *entry_arguments;  /* NULL if there is no entry probe */
	const struct fetch_list *return_arguments; /* NULL if there is no return probe */
};

struct plan {
	const struct target *target;
	char *path; /* what the kernel is given: the target's path, or a descriptor for it */
	struct planned *probes; /* in the order of numbering */
	size_t count;
	struct placed_arguments arguments[CONVENTION_COUNT];
};

/* Reports what it skips. Returns NULL or a whole message; free the plan either way. */
const char *plan_make(struct plan *plan, const struct target *target, struct function_set *set,
		      const struct plan_request *request);
void plan_free(struct plan *plan);

#endif
