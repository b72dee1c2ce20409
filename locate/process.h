/* The code that a running process maps, and paths that lead to those very files. */
#ifndef LOCATE_PROCESS_H
#define LOCATE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode; /* not stat()'s on overlayfs and btrfs; inode is 0 without a file */
	const char *name;       /* a path less " (deleted)", or the like of "[vdso]" */
};

struct process {
	pid_t pid;                /* the one asked for, or a thread that outlived it */
	char *directory, *root;   /* "/proc/PID" and "/proc/PID/root" */
	struct mapping *mappings; /* the executable ones */
	size_t count;
	char *text;
};

/* A `pid` of 0 is ourselves. Returns NULL or a whole message; close it either way. */
const char *process_open(struct process *process, pid_t pid);
void process_close(struct process *process);

bool mapping_shares_file(const struct mapping *a, const struct mapping *b);

/* The first mapping of the very file at `path`; or NULL and errno, ESTALE if it is not mapped. */
const struct mapping *process_mapping_of(const struct process *process, const char *path);

/* The mapping's name below the process's root directory, or NULL if it lies outside. */
const char *process_home_path(const struct process *process, const struct mapping *mapping);

/* The plainest path to the mapped file, for the caller to free; or NULL and errno. */
char *process_path_to(const struct process *process, const struct mapping *mapping);

/*
 * Whether overlayfs made the file at `path` after the process started. It copies a file up when it
 * is changed, and new kernels show no difference between the copy and what is still mapped.
 */
bool process_predates_overlay_file(const struct process *process, const char *path);

#endif
