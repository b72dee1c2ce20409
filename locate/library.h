/* Libraries by name, found as the loader finds them. */
#ifndef LOCATE_LIBRARY_H
#define LOCATE_LIBRARY_H

#include "elfparse.h"

/* Where loaders look last, and musl's, which has no cache, looks first. */
#define LIBRARY_DEFAULT_DIRECTORIES "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

/* What the entries of its dynamic section point into. */
struct span library_strings(const struct elf *elf);

/* "" if it has none. */
const char *library_soname(const struct elf *elf);

/* Whether `name` is `file_name` or short for it: libz, libz.so and libz.so.1 for libz.so.1.3. */
bool library_name_fits(const char *name, const char *file_name);

/* Whether `name` fits the soname of the ELF file at `path`. */
bool library_soname_fits(const char *name, const char *path);

/*
 * Calls `offer` with one absolute path for each different native library that `name` can mean.
 * Returns NULL or a whole message.
 */
const char *library_search(const char *name, void (*offer)(const char *path, void *context),
			   void *context);

#endif
