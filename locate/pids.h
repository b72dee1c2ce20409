/* Processes and threads by their IDs, as /proc shows them now. */
#ifndef LOCATE_PIDS_H
#define LOCATE_PIDS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Starts zeroed. The owner frees `items`. */
struct pid_list {
	pid_t *items;
	size_t count;
};

void pid_list_add(struct pid_list *list, pid_t id);
bool pid_list_has(const struct pid_list *list, pid_t id);

/* Adds the threads of a process, or with 0 all processes. */
void pids_add_tasks(struct pid_list *list, pid_t pid);

/* Every thread that /proc shows. The caller frees the items. */
struct pid_list pids_all_threads(void);

/* Every process but ourselves, with its parent. */
struct pid_tree {
	struct pid_list all;
	pid_t *parents;
};

void pid_tree_read(struct pid_tree *tree);
void pid_tree_free(struct pid_tree *tree);

/* The `roots`, and then their descendants other than ourselves. The caller frees the items. */
struct pid_list pid_tree_family(const struct pid_tree *tree, const struct pid_list *roots);
struct pid_list pids_with_descendants(const struct pid_list *roots); /* reads a tree for that */

/* Whether we are in a PID namespace other than the root one. */
bool pids_are_nested(void);

/* Whether /proc has our namespace's IDs. It need not, after unshare -p or nsenter -m. */
bool pids_match_proc(void);

#define PIDS_FOREIGN_PROC \
	"/proc is missing, or is of another PID namespace; mount ours, as unshare --mount-proc does"

/* Whether a process has another root directory, or other PID or mount namespaces, than `outer`. */
bool pids_is_contained(pid_t pid, pid_t outer);

/* The number after a label such as "\nPPid:" in /proc/ID/status; 0 if it is gone or a zombie. */
pid_t pids_status(pid_t id, const char *label);

#endif
