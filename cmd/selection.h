/* The steps that the modes share: from FILE and REGEXP to functions, and on to a plan. */
#ifndef CMD_SELECTION_H
#define CMD_SELECTION_H

#include "cmd/command.h"
#include "plan/plan.h"

/* Static: it starts zeroed, and what it holds is left for the program's end to free. */
struct selection {
	struct plan_request request;
	struct matches matches;
	struct plan plan;
};

/*
 * Both report why they fail, and return an exit status. With EXIT_DONE there is at least one
 * function, or one point.
 */
int selection_find(struct selection *selection, const struct options *options);
int selection_plan(struct selection *selection, const struct options *options);

/* Fails if a file shrank while it was being read. */
const char *selection_check_whole(const struct selection *selection);

#endif
