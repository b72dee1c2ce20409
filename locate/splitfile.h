/*
 * The files of split DWARF: a .dwo file for each unit, or one .dwp package for them all. Only the
 * reader can tell whether a file is of this build, so it is offered each candidate in turn.
 */
#ifndef LOCATE_SPLITFILE_H
#define LOCATE_SPLITFILE_H

#include "locate/locate.h"
#include "support/hashtable.h"

/* Initialise the first two, which are borrowed. */
struct split_files {
	const struct found_file *found;
	const char *debug_path;     /* of the file with the rest of the DWARF */
	struct number_table mapped; /* by device and inode */
};

/*
 * Maps the next candidate that was not offered before, until split_files_close(). `name` and
 * `directory` are as the unit has them, and the second may be NULL. With no name, it seeks the
 * package. `*attempt` starts at 0. Gives no bytes if none is left.
 */
struct span split_files_next(struct split_files *files, const char *directory, const char *name,
			     unsigned *attempt);

void split_files_close(struct split_files *files);

#endif
