/*
 * Finds the instructions at which calls leave their functions.
 *
 * A function_cfg is one code range with its exits. Its chunks are the ranges that a call runs in
 * without leaving its frame: itself, its cold fragments, and code that it shares with another
 * function. A tail call hands the call to another function_cfg, perhaps in a library, whose exits
 * then end it.
 */
#ifndef FIND_EXITS_H
#define FIND_EXITS_H

#include "find/cfg.h"
#include "find/modules.h"
#include "support/hashtable.h"

#define UNKNOWN_IMPORT "it jumps to a function in a library that cannot be followed"
#define REFUSED_EXIT "the kernel cannot probe an instruction that it leaves by"

enum exit_kind {
	EXIT_RETURN,
	EXIT_JUMP,    /* to the start of a function, which may be its own */
	EXIT_LOST,    /* a jump that cannot be followed */
	EXIT_SHARING, /* a jump into the middle of another function, which becomes a chunk */
};

struct exit {
	uint64_t offset;
	struct function_cfg *destination; /* of a jump; may be NULL unless jumps are followed */
	struct condition condition;
	uint8_t kind; /* enum exit_kind */
	bool is_conditional;
	uint64_t target; /* the address of a direct jump */
};

struct link {
	struct function_cfg *fn_cfg;
	uint64_t address;
	bool is_own; /* a fragment of this very function */
};

struct function_cfg {
	struct exits *owner;
	size_t index; /* in the owner's `fn_cfgs` */
	struct module *module;
	uint64_t entry_offset; /* of what each call runs first, and once; 0 for a GOT slot */
	struct exit *exits;    /* only those that can take a probe */
	size_t exit_count;
	struct link *links;
	size_t link_count;
	struct function_cfg **chunks; /* itself, its own fragments, then the rest */
	size_t own_count, chunk_count;
	const struct function_cfg *next; /* the function that it runs on into, or NULL */

	/* Why a call may leave by a way that takes no probe; literals, or NULL. */
	const char *unseen;        /* in this range alone */
	const char *unprobed_exit; /* here, in a chunk, or wherever it jumps */
	bool calls_in_place;       /* as in `cfg` */

	struct function_cfg **dependants; /* those that have it as a chunk, or jump to it */
	size_t dependant_count;

	/* This is empty for a GOT slot, whose links are the functions that it may lead to. */
	struct cfg cfg;
};

/* Into which files tail calls are followed. */
enum tail_call_reach { FOLLOWS_NOTHING, FOLLOWS_OWN_FILE, FOLLOWS_LIBRARIES };

/* Initialise it as { .follows = ... }. */
struct exits {
	enum tail_call_reach follows;
	bool keeps_cfgs; /* after exits_explore(), until exits_drop_cfgs() */
	struct module *modules;
	struct number_table by_start;
	struct function_cfg **fn_cfgs;
	size_t count;
};

/* Returns the function at an address of a target. It is blank until exits_explore(). */
struct function_cfg *exits_add(struct exits *exits, const struct target *target, uint64_t address);

/* Finds the exits of all the functions. Call it once, after they are added. */
void exits_explore(struct exits *exits);
void exits_drop_cfgs(struct exits *exits);
void exits_free(struct exits *exits);

bool function_cfg_has_chunk(const struct function_cfg *fn_cfg, const struct function_cfg *chunk);

/* Whether an exit in one of a function's own chunks goes back to its start, or leaves it. */
bool function_cfg_loops_at(const struct function_cfg *fn_cfg, const struct function_cfg *chunk,
			   const struct exit *exit);
bool function_cfg_leaves_at(const struct function_cfg *fn_cfg, const struct function_cfg *chunk,
			    const struct exit *exit);

#endif
