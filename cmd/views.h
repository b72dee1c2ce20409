/* From a run's options to what it records, and to the view that shows it: rows or a summary. */
#ifndef CMD_VIEWS_H
#define CMD_VIEWS_H

#include "cmd/command.h"
#include "run/aggregate.h"
#include "run/output.h"
#include "run/rows.h"

/* Starts zeroed, and is never copied. */
struct views {
	struct hits hits;
	struct output output;
	struct rows rows;
	struct summary summary;
};

/* Completes the plan and opens the output, before anything is probed. Exits on a bad option. */
void views_open(struct views *views, struct plan *plan, const struct query *query);

/* Less the output. For the tests, which look for leaks. */
void views_close(struct views *views);

#endif
