/* Installs a plan, or with a dry run only prints it. */
#ifndef CMD_ADD_H
#define CMD_ADD_H

#include "plan/plan.h"

enum { ADD_MAX_UNFORCED_EVENTS = 10000 };

struct add_request {
	const char *pattern; /* events are named after this; if NULL, after their functions */
	const char *group;   /* or NULL */
	bool is_dry_run, enable, force;
};

/* Reports its own errors, and returns the program's exit status. */
int add_probes(struct plan *plan, const struct add_request *request);

#endif
