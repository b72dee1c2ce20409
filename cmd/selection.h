/* The modes share these steps: from each spec's FILE and REGEXP to functions, and on to a plan. */
#ifndef CMD_SELECTION_H
#define CMD_SELECTION_H

#include "cmd/command.h"
#include "plan/plan.h"

/* A selection starts zeroed, and what it holds is left for the program's end to free. */
struct selection {
	struct matches *matches; /* one for each of the query's specs */
	size_t spec_count;
	struct plan plan;
};

/*
 * Both end the program on an error. They return EXIT_DONE if each spec has at least one function,
 * or one point; or else they report why not, and return EXIT_NO_MATCH.
 */
int selection_find(struct selection *selection, const struct query *query);
int selection_plan(struct selection *selection, const struct query *query);

/* Fails if a file shrank while it was being read. */
const char *selection_check_whole(const struct selection *selection);

/* For a dry run: says how a real one would differ. `refusal` is a cause that the mode knows, or
 * NULL. */
void warn_of_dry_run(const struct plan *plan, const char *refusal);

#endif
