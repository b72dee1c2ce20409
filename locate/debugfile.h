/* Files that hold more names for a stripped one. */
#ifndef LOCATE_DEBUGFILE_H
#define LOCATE_DEBUGFILE_H

#include "elfparse.h"
#include "locate/locate.h"
#include "support/file.h"
#include "unpack/unpack.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* Starts zeroed. */
struct debug_file {
	struct mapped_file file;   /* a separate debug file; file.path is NULL without one */
	struct unpacking embedded; /* or else .gnu_debugdata, which holds names but no DWARF */
	struct elf elf;            /* of either */
};

static inline bool debug_file_has_names(const struct debug_file *debug)
{
	return debug->elf.word_size;
}

/*
 * Searches by build ID, by .gnu_debuglink, in debuginfod's cache and, failing a symbol table, in
 * .gnu_debugdata. Warns of each stale or damaged candidate.
 */
void debug_file_find(struct debug_file *debug, const struct elf *elf,
		     const struct found_file *found);

/* Opens the file given to -S. Returns NULL, or a whole message if it is unusable or stale. */
const char *debug_file_open(struct debug_file *debug, const struct elf *elf, const char *path);

/*
 * Opens the dwz file of shared DWARF that `debug` names. `debug` was read from `debug_path`.
 * Returns a whole message if that file is missing or stale. `common` stays zeroed then, and if none
 * is named.
 */
const char *debug_file_find_common(struct debug_file *common, const struct elf *debug,
				   const char *debug_path, const struct found_file *found);

/* `name` in the folder of the real file behind `path`, as its own root sees it. The caller frees
 * it. */
char *debug_file_path_beside(const struct found_file *found, const char *path, const char *name);

void debug_file_close(struct debug_file *debug); /* harmless on a zeroed struct */

/* The build ID in hex, for the caller to free; or NULL if there is none. */
char *debug_file_build_id(const struct elf *elf);

#endif
