/* The files in which a plan's points lie, with what the plan has learnt about each. */
#ifndef PLAN_FILES_H
#define PLAN_FILES_H

#include "find/globals.h"
#include "find/matches.h"
#include "find/usage.h"

struct plan_file {
	const struct target *target;
	struct function_set *set;
	struct globals *globals;
	struct usage usage;
};

/* The file borrows from `matched`. */
void plan_file_open(struct plan_file *file, struct matched_file *matched);
void plan_file_close(struct plan_file *file);

#endif
