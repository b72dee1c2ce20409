/* -t and -c: add a plan's probes privately, show their hits, and remove them. */
#ifndef CMD_WATCH_H
#define CMD_WATCH_H

#include "plan/plan.h"

struct watch_request {
	bool count_only, pairs;
	const char *filter;   /* or NULL */
	pid_t pid;            /* or 0 */
	char *const *command; /* NULL-terminated, or NULL */
};

/* Reports its own errors, and returns the program's exit status. */
int watch(struct plan *plan, const struct watch_request *request);

#endif
