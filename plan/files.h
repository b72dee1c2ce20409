/* The files in which a plan's points lie, with what the plan has learnt about each. */
#ifndef PLAN_FILES_H
#define PLAN_FILES_H

#include "find/globals.h"
#include "find/matches.h"
#include "find/usage.h"
#include "plan/query.h"

/* What one spec has matched in one file. */
struct plan_file {
	const struct probe_spec *spec;
	const struct target *target; /* specs that match in one file share this pointer */
	struct function_set *set;
	struct globals *globals;
	struct usage usage;
};

/*
 * Makes the files in the order of their specs. They borrow from `matches`, which has an item for
 * each spec. Returns NULL or a whole message; close the files either way.
 */
const char *plan_files_open(struct plan_file **files, size_t *count, const struct query *query,
			    struct matches *matches);
void plan_files_close(struct plan_file *files, size_t count);

#endif
