/* A cgroup, as its folder shows it. */
#ifndef LOCATE_CGROUP_H
#define LOCATE_CGROUP_H

#include <stdint.h>

#include "locate/pids.h"

struct cgroup {
	char *folder;
	const char *path;   /* the end of `folder`, below its mount; "" for the top */
	unsigned hierarchy; /* as /proc/PID/cgroup numbers it: 0 for version 2 */
};

/* `name` is its folder, or its path as /proc/PID/cgroup has it. Fails with the cause alone. */
const char *cgroup_find(struct cgroup *cgroup, const char *name);

/* These add what is in it or below it now, as far as our PID namespace shows that. */
void cgroup_add_processes(struct pid_list *list, const struct cgroup *cgroup);
void cgroup_add_threads(struct pid_list *list, const struct cgroup *cgroup);

#endif
