/* The triggers on a run's events, in its instance. A failure gives the cause alone. */
#ifndef KERNEL_TRIGGERS_H
#define KERNEL_TRIGGERS_H

#include "tracefs.h"

/* A leading ! removes it. */
const char *triggers_set(const struct tracefs *tracefs, const char *run, const char *event,
			 const char *trigger);

/* Whether the next exec() of a chosen process resumes the event's paused hist trigger. */
const char *triggers_await_exec(const struct tracefs *tracefs, const char *run, const char *event,
				bool awaits);

/* The event's hist trigger, and what would resume it. Harmless if it has none. */
void triggers_remove_from(const struct tracefs *tracefs, const char *run, const char *event);

/* They keep the run's probes armed, and its events and perhaps its instance from being removed. */
void triggers_remove(const struct tracefs *tracefs, const char *run);

#endif
