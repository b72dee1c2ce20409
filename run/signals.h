/* The signals that end a run: all that would end a process. Each interrupts a system call. */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

#define SIGNALS_TOO_EARLY "interrupted before tracing began"

void signals_catch(void);

/* The first signal that came, or 0. */
int signals_received(void);

/* Whether the user has pressed Ctrl-C after that first signal. */
bool signals_insist(void);

/*
 * fork(), for a child with the signal mask and dispositions that we started with. Each signal that
 * we catch from then on is passed to it, unless the terminal has sent it to both, or we caused it.
 */
pid_t signals_fork(void);

/* Waits for that child. Returns its exit status, or the negated signal that killed it. */
int signals_reap(void);

#endif
