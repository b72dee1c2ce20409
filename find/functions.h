/* The functions of a target that a pattern selects. */
#ifndef FIND_FUNCTIONS_H
#define FIND_FUNCTIONS_H

#include "find/symbols.h"
#include "support/hashtable.h"
#include "support/report.h"

struct matcher;

enum function_state {
	STATE_OK,
	STATE_COLD,
	STATE_IFUNC,
	STATE_INSN,
	STATE_THUMB,
	STATE_FIPS,
	STATE_MISCOUNT, /* a probe is safe, but its hits would not be the calls */
	STATE_NO_RETURN_PROBE,
	STATE_BARE_ADDRESS,  /* from here on, of points only */
	STATE_NO_CONVENTION, /* from here on, -f does not help */
	STATE_NO_EXIT,
};

/* One name at one offset. Its strings last as long as both the set and the target. */
struct function {
	uint64_t offset; /* first, for sorted.h */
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

/* Sorted by offset, then name; so aliases are neighbours. */
struct function_set {
	struct function *items;
	size_t count;
	struct function *resolvers; /* of the IFUNCs that were selected by name, sorted by offset */
	size_t resolver_count;
	struct function *clones; /* that are only noted */
	size_t clone_count;
	struct name_list inlined;     /* the functions with inlined copies that get no probe */
	bool lacks_places_of_inlined; /* since no DWARF describes them */
	struct name_table split;      /* the matches that a .part symbol is split from */
	struct insn_site *insn_sites; /* see insn_site.h */
	size_t insn_site_count;
	struct name_table texts;
	struct globals *globals; /* see globals.h */
	struct dwarf *dwarf;     /* see debuginfo.h */
	struct debug_file *common;
	const char *why_no_dwarf;
	bool has_dwarf_warning;
	struct number_table uses; /* see usage.h */
	struct string_pool strings;
	struct parts *parts; /* see parts.h */
	uint64_t demangling_allowance;
	size_t left_mangled;   /* names that were malformed or past a limit of the demangler */
	const char *why_empty; /* as a whole message, if that is known; or NULL */
};

static inline bool functions_are_none(const struct function_set *set)
{
	return !set->count && !set->insn_site_count;
}

/* A NULL matcher selects all. Returns NULL or a whole message; free the set either way. */
const char *functions_matching(struct function_set *set, const struct target *target,
			       struct matcher *matcher, bool demangle_names);

/*
 * The same for all, but if they are very many, the set holds only those of the lowest offsets. Then
 * each call for the next part replaces them, and at last leaves none.
 */
const char *functions_first_part(struct function_set *set, const struct target *target,
				 bool demangle_names);
bool functions_are_in_parts(const struct function_set *set);
const char *functions_next_part(struct function_set *set, const struct target *target,
				bool demangle_names);

/* The names of the function that starts at a virtual address. */
const char *functions_at(struct function_set *set, const struct target *target, uint64_t address,
			 bool demangle_names);

/* Every IFUNC of the target. */
const char *functions_indirect(struct function_set *set, const struct target *target);

/* Adds an item out of order. */
void functions_append(struct function_set *set, const struct function *function);

void functions_free(struct function_set *set);

/* The index of the first item at `offset` or beyond. */
size_t functions_first_at(const struct function_set *set, uint64_t offset);

/* Whether any item is at `offset`. */
bool functions_have(const struct function_set *set, uint64_t offset);

/* How many items, from `first` on, share its offset. */
size_t functions_alias_count(const struct function_set *set, size_t first);

/* Of two names for one offset, whether people would rather see `a`: malloc, not __libc_malloc. */
bool function_is_better_known(const struct function *a, const struct function *b);

/* strcmp() of the names with their versions, as they are shown. */
int function_compare_names(const struct function *a, const struct function *b);

/* "", "@" or "@@": what stands between the name and the version. */
const char *function_version_mark(const struct function *function);

/* Returns the name with its version, for the caller to free. */
char *function_title(const struct function *function);

/* Adds the function's title to a list for a message. */
void function_add_title(struct name_list *list, const struct function *function);

#endif
