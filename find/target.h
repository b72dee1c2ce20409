/* The file to probe, with every source of names for it. */
#ifndef FIND_TARGET_H
#define FIND_TARGET_H

#include "formats/gotable.h"
#include "locate/debugfile.h"
#include "match/sieve.h"

enum { TARGET_MAX_NAME = 1 << 20 };

/* Never copied: its parts point at each other. */
struct target {
	const char *name; /* as the user typed it, for messages */
	struct found_file found;
	struct mapped_file file;
	struct elf elf;
	const struct arch *arch;
	struct debug_file debug;
	struct go_table go;
	struct elf_section descriptors;  /* on an architecture that has them */
	uint64_t *relocated_descriptors; /* by word of those, where the linker stored only zeros */
};

/* `pid` may be 0 and `symbol_file` NULL. Returns NULL or a whole message; close it either way. */
const char *target_open(struct target *target, const char *file, pid_t pid,
			const char *symbol_file);
void target_close(struct target *target);

/* A defined function's symbol, from any source. Valid during the visit only; its strings last. */
struct target_symbol {
	struct elf_symbol raw;
	size_t name_length; /* of raw.name, with any version */
	const struct elf *source;
};

typedef void target_visitor(const struct target_symbol *symbol, void *context);

/* Visits every name of every function; one may come twice. Returns NULL or a whole message. */
const char *target_each_symbol(const struct target *target, target_visitor *visit, void *context);

/* The same, but may leave out names that hold none of the words. */
const char *target_sift_symbols(const struct target *target, const struct sieve_words *words,
				target_visitor *visit, void *context);

struct entry_point {
	uint64_t address, offset; /* of the first instruction that every call runs */
	bool is_thumb;
	bool is_data; /* outside executable code */
};

/* False if the symbol's code is not in the file, or its section and segment disagree. */
bool target_entry_point(const struct target *target, const struct target_symbol *symbol,
			struct entry_point *entry);

/* Returns NULL, or a whole message if what was read may be zeros from a file that was cut. */
const char *target_check_whole(const struct target *target);

/* Fails unless this kernel can probe the file. */
const char *target_check_kernel(const struct target *target);

/* In bytes, with its debug file: the measure for limits on work. */
uint64_t target_size(const struct target *target);

/* Whether only exported functions have names. */
bool target_is_stripped(const struct target *target);

/* Whether `wanted` holds for the name of any undefined dynamic symbol. */
bool target_imports(const struct target *target, bool (*wanted)(const char *name, void *context),
		    void *context);

#endif
