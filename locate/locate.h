/* Which file does FILE mean? */
#ifndef LOCATE_LOCATE_H
#define LOCATE_LOCATE_H

#include <stdbool.h>
#include <sys/types.h>

struct found_file {
	char *path;      /* absolute; leads to the very inode, for us and for the kernel */
	char *root;      /* where the file's own world starts: "" or "/proc/PID/root" */
	char *home_path; /* its real path below `root`, where a debug link is looked for */
	pid_t pid;       /* a process that maps it now, or 0 */
};

/*
 * With a `pid`, looks among that process's mappings first. Then a path or a regular file wins, then
 * PATH and the loader's search. Returns NULL or a whole message; see failure().
 */
const char *locate(struct found_file *found, const char *file, pid_t pid);
void found_file_free(struct found_file *found);

#endif
