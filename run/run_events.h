/* The events of a run, each with its lines, filter and triggers. */
#ifndef RUN_RUN_EVENTS_H
#define RUN_RUN_EVENTS_H

#include "run/run_plan.h"

/* For -v, with a file and a cause. */
#define NO_LOAD_ADDRESS "%s: has no probe for its load address, so some stacks may be cut: %s"

/* Fills in the run's events, once the rest of it is settled. */
const char *run_events_make(struct run_plan *run);

/* Whether an event of this name has one record for each trap, and so is no auxiliary one. */
bool run_events_is_primary(const char *name);

/* Whether it is the name of an event that copies a piece of the stack. */
bool run_events_is_stack(const char *name);

#endif
