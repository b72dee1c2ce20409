/* The life of a run: installs its plan, feeds its records to the sinks, and removes it. */
#ifndef CMD_TRACER_H
#define CMD_TRACER_H

#include "kernel/runs.h"
#include "run/output.h"
#include "sinks/pipeline.h"

/* All of it must last until the program ends. */
struct tracer_job {
	const struct run_plan *run;
	const struct run *name; /* from runs_name(); it is the plan's group */
	const struct matches *matches;
	const struct pipeline *pipeline;
	struct output *output; /* to be opened; its table is the pipeline's */
};

/* Once in a program. Returns the exit status, or exits on an error before the recording. */
int tracer_run(const struct tracer_job *job);

#endif
