/* The triggers on a run's events, in its instance. A failure gives the cause alone. */
#ifndef KERNEL_TRIGGERS_H
#define KERNEL_TRIGGERS_H

#include "tracefs.h"

#define TRIGGERS_EXEC_GROUP "sched"
#define TRIGGERS_EXEC_EVENT "sched_process_exec"

/* A leading ! removes the trigger. */
const char *triggers_set(const struct tracefs *tracefs, const char *run, const char *event,
			 const char *trigger);

/* The same on the kernel's event for exec(). */
const char *triggers_set_on_exec(const struct tracefs *tracefs, const char *run,
				 const char *trigger);

/*
 * The trigger by which the next exec() of a chosen process resumes the event's paused hist trigger,
 * for the caller to free.
 */
char *triggers_exec_text(const char *run, const char *event);

/* Removes the event's hist trigger, and what would resume it. Harmless if it has none. */
void triggers_remove_from(const struct tracefs *tracefs, const char *run, const char *event);

/* Removes all. A trigger keeps its probes armed, and may keep the instance from being removed. */
void triggers_remove(const struct tracefs *tracefs, const char *run);

#endif
