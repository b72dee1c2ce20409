/* Which file does one name mean? These return NULL or a whole message; free the file either way. */
#ifndef LOCATE_LOCATE_H
#define LOCATE_LOCATE_H

#include "locate/loader.h"
#include "locate/process.h"
#include "support/file.h"

struct found_file {
	char *name;      /* as the user typed it, or else its base name; for messages */
	char *path;      /* absolute; leads to the very inode, for us and for the kernel */
	char *root;      /* the root directory of its process: "" or "/proc/PID/root" */
	char *home_path; /* its real path below `root`, where a debug link is looked for */
	pid_t pid;       /* a process that maps it now, or 0 */
	const struct load_order *program; /* of a COMMAND that loads it at its start, or NULL */
	struct file_identity identity;    /* set only in a file_list */
	bool is_globbed;                  /* likewise: a glob has matched it */

	/* If the path is a zip archive's, the member is given by its name or by an offset in it. */
	char *member;
	uint64_t inside; /* an offset */
};

/*
 * With a `pid`, looks among that process's mappings first. Then a path or a regular file wins, then
 * the files of `program`, which may be NULL, then PATH and the loader's search.
 */
const char *locate(struct found_file *found, const char *file, pid_t pid,
		   const struct load_order *program);

/* As locate(), but the path stays NULL unless the process maps the file. */
const char *locate_mapped(struct found_file *found, const char *file, pid_t pid);

/* These two fill in a found_file for a mapping, or for a file that a program loads. */
const char *locate_mapping(struct found_file *found, const struct process *process,
			   const struct mapping *mapping);
void locate_loaded(struct found_file *found, const char *path, const struct load_order *program);

void found_file_free(struct found_file *found);

#endif
