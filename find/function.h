/* One function of a target: a name at a file offset, and whether it can take a probe. */
#ifndef FIND_FUNCTION_H
#define FIND_FUNCTION_H

#include "support/report.h"

/* Why a function or a point gets no probe. -f overrides the states before STATE_NO_CONVENTION. */
enum function_state {
	STATE_OK,
	STATE_COLD,
	STATE_IFUNC,
	STATE_INSN,
	STATE_THUMB,
	STATE_FIPS,
	STATE_MISCOUNT, /* a probe is safe, but its hits would not be the calls */
	STATE_NO_RETURN_PROBE,
	STATE_BARE_ADDRESS, /* only a point has this state, or a later one */
	STATE_NO_CONVENTION,
	STATE_NO_EXIT,
};

/* Aliases are several functions with one offset. The strings belong to the set or the target. */
struct function {
	uint64_t offset; /* comes first, as the key for support/search.h */
	uint64_t address, size;
	const char *symbol;  /* as in the file, less its version */
	const char *name;    /* as shown: the symbol, demangled with -D */
	const char *version; /* or NULL */
	const char *hazard;  /* why `state` is not STATE_OK; a literal */
	uint8_t state;       /* enum function_state */
	uint8_t binding;
	bool is_default_version;
	bool is_exact; /* named just as the pattern says */
	bool is_thumb;
	bool is_data;     /* outside executable code, where a breakpoint would be read, not run */
	bool is_resolver; /* an IFUNC whose implementation is not known */
	bool is_implementation; /* an IFUNC, moved to what the loader chose */
	bool is_inside;         /* no function, but a place in one; it has no size */
	bool is_uncertain;      /* such a place, where no instruction is known to start */
	bool is_label;          /* a symbol without a type */
	bool is_clone;          /* selected by the name of its original */
};

/* Of two names for one offset, whether people would rather see `a`: malloc, not __libc_malloc. */
bool function_is_better_known(const struct function *a, const struct function *b);

/* Compares the names with their versions, as strcmp() would compare their titles. */
int function_compare_names(const struct function *a, const struct function *b);

/* Orders the versions of one name: none, then the default one, then the others. */
int function_compare_versions(const struct function *a, const struct function *b);

/* Returns what stands between the name and the version: "", "@" or "@@". */
const char *function_version_mark(const struct function *function);

/* Returns the name with its version, for the caller to free. */
char *function_title(const struct function *function);

/* Adds the function's title to a list for a message. */
void function_add_title(struct name_list *list, const struct function *function);

#endif
