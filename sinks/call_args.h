/* The values of a call, as a row of -t has them under ARGS. */
#ifndef SINKS_CALL_ARGS_H
#define SINKS_CALL_ARGS_H

#include "run/run_plan.h"
#include "sinks/cells.h"

enum { CALL_ARGS_MAX_TIMES = 5 };

struct call_args {
	const struct run_plan *run;
	struct table *table;
	unsigned needs; /* enum sink_need */
	struct cut_values cut;

	/* The parts of a call's time that the query shows, and then the whole. */
	const struct named_value *times[CALL_ARGS_MAX_TIMES];
	size_t time_count;

	/* Of the present row's values. Their names are kept only where two lists may share one. */
	size_t count;
	struct strview *names;
};

/* Which values a row has. */
enum { ARGS_OF_BEGINNING = 1, ARGS_OF_END = 2, ARGS_TIMES = 4, ARGS_ENDING = 8 };

/* Says how a call has ended, if not by a return. No fetch argument can have a space. */
#define ARGS_ENDING_NAME "its end"

/* Marks all values as used. */
void call_args_init(struct call_args *args, const struct run_plan *run, struct table *table);
void call_args_free(struct call_args *args);

/* Puts them as the content of a cell. */
void call_args_put(struct call_args *args, const struct call *call, unsigned which);

#endif
