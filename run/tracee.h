/* Whose hits are recorded: COMMAND's, those of -p's processes, or everyone's. Never our own. */
#ifndef RUN_TRACEE_H
#define RUN_TRACEE_H

#include "locate/chosen.h"
#include "run/task_ids.h"

/* Initialise `ids`, which is borrowed. With no more, it stands for every process. */
struct tracee {
	struct task_ids *ids;
	int *ends; /* for each process that was named, a descriptor that its end makes readable */
	size_t count, ended_count;
	struct pid_list
		processes; /* -p's processes and their descendants, when they were selected */
};

/*
 * Both select processes with all their threads and descendants, present and future. With a cgroup
 * the kernel selects none, and the run has no end to wait for; see members.h.
 */
const char *tracee_attach(struct tracee *tracee, const struct instance *instance,
			  const struct chosen *chosen);
const char *tracee_expect_command(const struct instance *instance);

/* Starts COMMAND, after tracee_expect_command(). Turns recording on, and excludes us. */
const char *tracee_run(struct tracee *tracee, const struct instance *instance,
		       char *const *command);

const char *tracee_exclude_us(const struct instance *instance);

/* The descriptor to wait for until `ended_count` is raised; -1 if none is left. */
int tracee_next_end(const struct tracee *tracee);

/* Once all have ended: names the descendants that live on. */
void tracee_note_survivors(const struct tracee *tracee, const struct instance *instance);

/* Waits for COMMAND and says if a signal killed it. Returns its status as a shell would. */
int tracee_reap(const char *name);

#endif
