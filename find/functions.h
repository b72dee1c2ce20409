/* The set of functions, and of instruction sites, that a pattern selects in one target. */
#ifndef FIND_FUNCTIONS_H
#define FIND_FUNCTIONS_H

#include "find/debuginfo.h"
#include "find/function.h"
#include "find/symbols.h"
#include "support/hashtable.h"

struct matcher;

enum insn_site_kind { INSN_SITE_USDT, INSN_SITE_INLINED, INSN_SITE_LINE };

/*
 * An instruction at which a USDT marker, an inlined copy or a source line is passed. It has no
 * symbol and no return, and keeps its values in places of its own.
 */
struct insn_site {
	struct function function; /* with the name of its marker, function or line */
	uint8_t kind;             /* enum insn_site_kind */
	const char *doubt;        /* why it may miss hits, or NULL; a literal */

	/* Sites with equal `point_key` pointers make one point: their `host`'s, if any. */
	const char *point_key;
	const struct function *host; /* the out-of-line copy of an inlined function, or NULL */

	bool is_semaphore_hidden; /* from the kernel, in a process that starts while it is set */
	uint64_t semaphore;       /* a marker's, as a file offset; or 0 */
	const char *operands;     /* a marker's */
	struct dwarf_site scope;  /* of a marker, only the address */
};

/* What a pattern selects in one target. A zeroed set is empty. */
struct function_set {
	struct function *items; /* sorted by offset and then name, so that aliases are neighbours */
	size_t count;
	struct function *resolvers; /* of the IFUNCs that were selected by name, sorted by offset */
	size_t resolver_count;
	struct insn_site *insn_sites; /* sorted by offset */
	size_t insn_site_count;

	/* What was not selected, for the messages that say so. */
	struct function *clones;
	size_t clone_count;
	struct name_list inlined;     /* the functions with inlined copies that get no probe */
	bool lacks_places_of_inlined; /* since no DWARF describes them */
	struct name_table split;      /* the matches that a .part symbol is split from */
	bool has_excluded;            /* see exclusion.h */
	size_t left_mangled;   /* names that were malformed or past a limit of the demangler */
	const char *why_empty; /* as a whole message, if that is known; or NULL */

	/* The state of the search, and what the items point to. */
	struct shards *shards; /* see shards.h */
	uint64_t demangling_allowance;
	struct debuginfo debuginfo;
	struct name_table texts; /* of functions_intern() */
	struct string_pool strings;
};

static inline bool functions_are_none(const struct function_set *set)
{
	return !set->count && !set->insn_site_count;
}

/*
 * Fills the set with the functions that match, or with all if `matcher` is NULL. Returns NULL or a
 * whole message; free the set either way.
 */
const char *functions_matching(struct function_set *set, const struct target *target,
			       struct matcher *matcher, bool demangle_names);

/*
 * Selects all functions. If they are very many, the set holds only a shard: those of the lowest
 * offsets. Each call of functions_next_shard() then replaces them, and the last leaves none.
 */
const char *functions_first_shard(struct function_set *set, const struct target *target,
				  bool demangle_names);
bool functions_are_sharded(const struct function_set *set);
const char *functions_next_shard(struct function_set *set, const struct target *target,
				 bool demangle_names);

/* Fills the set with the names of the function that starts at a virtual address. */
const char *functions_at(struct function_set *set, const struct target *target, uint64_t address,
			 bool demangle_names);

/* Fills the set with every IFUNC of the target. */
const char *functions_indirect(struct function_set *set, const struct target *target);

/* Appends a function, without keeping the set sorted. */
void functions_append(struct function_set *set, const struct function *function);

void functions_free(struct function_set *set);

/* Returns the index of the first function at `offset` or beyond. */
size_t functions_first_at(const struct function_set *set, uint64_t offset);

/* Whether any item is at `offset`. */
bool functions_have(const struct function_set *set, uint64_t offset);

/* Counts the functions, from index `first` on, that have its offset. */
size_t functions_alias_count(const struct function_set *set, size_t first);

/* Returns the slot with the set's one copy of this text. The value of a new slot is 0. */
struct name_slot *functions_intern(struct function_set *set, const char *text);

#endif
