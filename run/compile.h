/* From what the sinks need to what the kernel must record, and no more. */
#ifndef RUN_COMPILE_H
#define RUN_COMPILE_H

#include "run/run_plan.h"

/*
 * The second step of a run's plan. Gives `plan`, which is the run's, its last sites and its events.
 * `needs` are those of all the sinks, which have marked the values that they use. The run borrows
 * the name of its `group`.
 */
const char *compile_run(struct run_plan *run, struct plan *plan, unsigned needs, const char *group);

#endif
