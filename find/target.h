/* A target is a file to probe, with every source of names for it. */
#ifndef FIND_TARGET_H
#define FIND_TARGET_H

#include "find/fips.h"
#include "formats/gotable.h"
#include "locate/debugfile.h"

enum { TARGET_MAX_NAME = 1 << 20, LEAST_PAGE_SIZE = 4096 };

/* Never copied: its members point at each other. */
struct target {
	const char *name; /* as the user typed it, for messages */
	const char *tag;  /* what tells it from the other files of a command; NULL if it is alone */
	char *whole_path; /* with any member of an archive */
	const struct arch *arch;
	struct elf elf;
	struct found_file found;
	struct mapped_file file;
	struct go_table go;
	struct debug_file debug;
	struct fips_modules fips;
	struct elf_section descriptors;  /* on an architecture that has them */
	uint64_t *relocated_descriptors; /* by word of those, where the linker stored only zeros */
	bool owns_found;
};

/*
 * Both return NULL or a whole message; close the target either way. target_open_found() borrows the
 * strings of `found`, and its `symbol_file` may be NULL.
 */
const char *target_open(struct target *target, const char *file);
const char *target_open_found(struct target *target, const struct found_file *found,
			      const char *symbol_file);
void target_close(struct target *target);

/* Returns NULL, or a whole message if what was read may be zeros from a file that was cut. */
const char *target_check_whole(const struct target *target);

/* Fails unless this kernel can probe the file. */
const char *target_check_kernel(const struct target *target);

/* Returns the bytes of the file and its debug file, which are the measure for limits on work. */
uint64_t target_size(const struct target *target);

/* Whether both are one inode, and one member of it if it is an archive. */
bool target_is_same_file(const struct target *a, const struct target *b);

/* Whether only exported functions have names. */
bool target_is_stripped(const struct target *target);

/* Whether it is a shared library, and no program. */
bool target_is_library(const struct target *target);

/* Whether a compiler or linker has left this signature in the file's .comment section. */
bool is_built_with(const struct elf *elf, const char *signature);

/* Whether `wanted` holds for the name of any undefined dynamic symbol. */
bool target_imports(const struct target *target, bool (*wanted)(const char *name, void *context),
		    void *context);

#endif
