/* Libraries by name, found as the loader finds them. */
#ifndef LOCATE_LIBRARY_H
#define LOCATE_LIBRARY_H

#include "elfparse.h"
#include "support/file.h"

/* glibc's loader searches these directories last. musl's has no cache, and looks there at once. */
#define LIBRARY_DEFAULT_DIRECTORIES "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

/* An ELF file that is only inspected, without the debug files and tables of a target. */
struct mapped_elf {
	struct mapped_file file;
	struct elf elf;
};

/* False if `path` is no readable ELF file. Unmap the file either way. */
bool library_map(struct mapped_elf *library, const char *path);

/* The dynamic string table, DT_STRTAB. */
struct span library_strings(const struct elf *elf);

/* The string of the first dynamic entry with `tag`; NULL if none fits `max_size` bytes. */
const char *library_string(const struct elf *elf, uint64_t tag, size_t max_size);

/* Returns "" for a file without DT_SONAME. */
const char *library_soname(const struct elf *elf);

/* The first definition of that name in SHT_DYNSYM or SHT_SYMTAB; false if there is none. */
bool library_symbol(const struct elf *elf, uint32_t type, const char *name,
		    struct elf_symbol *symbol);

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
