/*
 * Where a run's results go. Lines leave whole, so that they do not mix with COMMAND's, and a reader
 * who has stopped reading cannot keep a signal from ending the run.
 */
#ifndef RUN_OUTPUT_H
#define RUN_OUTPUT_H

#include "output/table.h"
#include "plan/plan.h"

struct output {
	struct table table;
	void (*while_waiting)(void *context); /* called now and then while nobody reads */
	void *context;
	const char *name;
	int descriptor;
	bool is_terminal;
	int error; /* of the first write that failed; nothing is written after it */
};

/* Opens the query's file or else stdout. Empties a file, but never one that the plan probes. */
const char *output_open(struct output *output, const struct query *query, const struct plan *plan,
			void (*while_waiting)(void *context), void *context);

void output_flush(struct output *output);

/* poll() has reported these events. Fails as the next write would, which may never come. */
void output_take_hangup(struct output *output, short events);

/* Fails if a write did, unless that was to a closed pipe and a signal ends the run. */
const char *output_close(struct output *output);

#endif
