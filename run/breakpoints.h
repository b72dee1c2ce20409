/*
 * Whether the watched processes really have the breakpoints. The kernel puts none into code that is
 * writable or mapped shared, and a process loses one if it drops or overwrites the page. None of
 * that gives a sign, so their memory is compared with a fresh mapping of our own.
 */
#ifndef RUN_BREAKPOINTS_H
#define RUN_BREAKPOINTS_H

#include "plan/plan.h"

/* Lasts until the program ends. Zeroed, it looks at nothing. */
struct breakpoints {
	const struct file_scope *scope;
	struct checked_file *files;
	size_t file_count;
	bool *is_reported; /* by point */
	const struct point *points;
	struct pid_list round; /* the processes that take their turns */
	size_t next;           /* in the round */
	uint64_t due;          /* by clock_now(); 0 before the first look */
};

/* Before the probes are armed. Warns of what the files alone show. */
void breakpoints_open(struct breakpoints *breakpoints, const struct plan *plan,
		      const struct file_scope *scope);

/*
 * Warns once for each point. The first call takes all the processes of -p; later ones go on in
 * turns, and take no more than a fiftieth of the time however often they come.
 */
void breakpoints_look(struct breakpoints *breakpoints);

#endif
