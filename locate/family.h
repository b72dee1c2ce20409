/* Processes and threads by their IDs, as /proc shows them now. */
#ifndef LOCATE_FAMILY_H
#define LOCATE_FAMILY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Starts zeroed. The owner frees `items`. */
struct id_list {
	pid_t *items;
	size_t count;
};

void id_list_add(struct id_list *list, pid_t id);
bool id_list_has(const struct id_list *list, pid_t id);

/* Adds the threads of a process, or with 0 all processes. */
void family_add_tasks(struct id_list *list, pid_t pid);

/* Those processes first, and then their descendants; but not ourselves among the latter. */
struct id_list family_of(const struct id_list *roots);

/* The number after a label such as "\nPPid:" in its status; 0 if it has gone or is a zombie. */
pid_t family_status(pid_t id, const char *label);

#endif
