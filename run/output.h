/*
 * Where a run's results go. Lines leave whole, so that they do not mix with COMMAND's, and a reader
 * who has stopped reading cannot keep a signal from ending the run.
 */
#ifndef RUN_OUTPUT_H
#define RUN_OUTPUT_H

#include "plan/plan.h"
#include "run/columns.h"

struct output {
	struct columns rows; /* that wait to be written */
	const char *name;
	int descriptor;
	bool is_terminal;
	int error; /* of the first write that failed; nothing is written after it */
};

/* With no `path`, stdout. Empties a file, but never one that the plan probes. */
const char *output_open(struct output *output, const char *path, const struct plan *plan);

/* Calls `while_waiting` now and then as long as the reader takes nothing. */
void output_flush(struct output *output, void (*while_waiting)(void));

/* Fails if a write did, unless that was to a closed pipe and a signal ends the run. */
const char *output_close(struct output *output);

#endif
