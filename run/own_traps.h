/*
 * Keeps a run's breakpoints out of our own libraries. Under a probe that copies stacks, each of our
 * calls of malloc() would take milliseconds, and would make the probe seem busy.
 */
#ifndef RUN_OWN_TRAPS_H
#define RUN_OWN_TRAPS_H

#include "run/run_plan.h"

/* Before any probe is enabled, and before a fork whose child is to be spared too. */
void own_traps_find(const struct run_plan *run);

/* The kernel writes the breakpoints again whenever an event is enabled, so call this after that. */
void own_traps_drop(void);

/* Whether a process runs our program, and so may lack breakpoints on purpose. */
bool own_traps_may_be_dropped_in(pid_t pid);

#endif
