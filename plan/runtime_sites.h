/* Sites in a program's runtime, which tell a run what its functions' own probes cannot. */
#ifndef PLAN_RUNTIME_SITES_H
#define PLAN_RUNTIME_SITES_H

#include "plan/plan.h"

/* ROLE_UNWIND, so that a call that an exception, a longjmp() or a panic has left is not open. */
void runtime_sites_add_unwinds(struct plan *plan);

/*
 * ROLE_SYSCALL, with the call's result as its one fetch. The kernel's own event for that knows the
 * thread, but not the goroutine. Returns NULL or a whole message.
 */
const char *runtime_sites_add_syscalls(struct plan *plan);

/* ROLE_SCHEDULE, with the goroutine as its one fetch. Returns NULL or a whole message. */
const char *runtime_sites_add_schedules(struct plan *plan);

#endif
