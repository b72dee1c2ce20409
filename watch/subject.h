/* Whose hits are recorded: COMMAND's, those of -p's processes, or everyone's. Never our own. */
#ifndef WATCH_SUBJECT_H
#define WATCH_SUBJECT_H

#include "kernel/instance.h"
#include "locate/pids.h"

/* Starts zeroed, for everyone. */
struct subject {
	int *ends; /* for each process that was named, a descriptor that its end makes readable */
	size_t count, ended_count;
	struct pid_list
		processes; /* -p's processes and their descendants, when they were selected */
};

/* Both select processes with all their threads and descendants, present and future. */
const char *subject_attach(struct subject *subject, const struct instance *instance,
			   const struct pid_list *pids);
const char *subject_expect_command(const struct instance *instance);

/* After that. Turns recording on, and excludes us. */
const char *subject_run(struct subject *subject, const struct instance *instance,
			char *const *command);

const char *subject_exclude_us(const struct instance *instance);

/* The descriptor to wait for until `ended_count` is raised; -1 if none is left. */
int subject_next_end(const struct subject *subject);

/* Once all have ended: names the descendants that live on. */
void subject_note_survivors(const struct instance *instance);

/* Waits for COMMAND and says if a signal killed it. Returns its status as a shell would. */
int subject_reap(const char *name);

#endif
