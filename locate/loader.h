/* What glibc's or musl's loader maps for a program, worked out from the files. Nothing is run. */
#ifndef LOCATE_LOADER_H
#define LOCATE_LOADER_H

#include <stdbool.h>
#include <sys/types.h>

#include "support/memory.h"

struct loaded_file {
	const char *path;   /* absolute, as the loader opens it */
	const char *name;   /* the path as the loader spells it, which may be relative */
	const char *soname; /* or "" */
	dev_t device;
	ino_t inode;
	size_t parent;     /* the index of the file that first needed it */
	const char *rpath; /* the directories that it hands down to what it needs, or NULL */
};

/* The program comes first, and then its libraries in symbol lookup order. */
struct load_order {
	struct loaded_file *items;
	size_t count;
	const char *musl;  /* the path of the interpreter if that is musl's, or NULL */
	const char *doubt; /* why the loader may choose other files, or NULL; a literal */
	bool is_by_loader; /* the loader itself was run as the command */
	struct string_pool strings;
};

/* Each string may be NULL. */
struct loader_settings {
	const char *preload, *library_path, *audit; /* LD_PRELOAD, LD_LIBRARY_PATH and LD_AUDIT */

	/* The rest is for a loader that is run as a command; see invocation.h. */
	const char *loader;                     /* its absolute path */
	const char *loader_name, *program_name; /* as they were given */
	const char *later_preload;              /* glibc's --preload, which adds to LD_PRELOAD */
	const char *inhibit_rpath, *hwcaps_prepend, *hwcaps_mask;
	bool inhibits_cache;
};

struct loader_settings loader_own_settings(void);

/*
 * `path` is absolute, and may be a library's. What cannot be found or read is left out, even the
 * program. Fails only past a limit. Free the order either way.
 */
const char *loader_list(struct load_order *order, const char *path,
			struct loader_settings settings);
void loader_free(struct load_order *order);

bool loader_has(const struct load_order *order, dev_t device, ino_t inode);

/* Whether musl's loader is itself the library of that name: libc, libm.so.6 and their like. */
bool loader_musl_holds(const char *name);

#endif
