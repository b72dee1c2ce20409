/* The triggers on the events of a run, in its instance. Those that can fail give the cause alone.
 */
#ifndef KERNEL_TRIGGERS_H
#define KERNEL_TRIGGERS_H

#include "tracefs.h"

/* A leading ! removes it. */
const char *triggers_set(const struct tracefs *tracefs, const char *run, const char *event,
			 const char *trigger);

/* Whether the next exec() of a chosen process resumes the event's paused hist trigger. */
const char *triggers_await_exec(const struct tracefs *tracefs, const char *run, const char *event,
				bool awaits);

/* They keep the run's probes armed, and its events and perhaps its instance from being removed. */
void triggers_remove(const struct tracefs *tracefs, const char *run);

#endif
