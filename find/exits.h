/*
 * Where calls leave their functions.
 *
 * A BODY is one piece of code with its EXITS. Its PARTS are the bodies that a call runs in without
 * leaving its frame: itself, its cold fragments, and code that it shares with another function. A
 * tail jump hands the call to another body, perhaps in a library, whose exits then end it.
 */
#ifndef FIND_EXITS_H
#define FIND_EXITS_H

#include "find/cfg.h"
#include "find/modules.h"
#include "support/hashtable.h"

enum exit_kind {
	EXIT_RETURN,
	EXIT_JUMP,    /* to the start of a function, which may be its own */
	EXIT_LOST,    /* a jump that cannot be followed */
	EXIT_SHARING, /* a jump into the middle of another function, which is a part */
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
	uint64_t entry_offset; /* of what each call runs once; 0 for a slot */
	struct exit *exits;    /* only those that can take a probe */
	size_t exit_count;
	struct link *links;
	size_t link_count;
	struct function_cfg **chunks; /* itself, its own fragments, then the rest */
	size_t own_count, chunk_count;
	const struct function_cfg *next; /* the function that it runs on into, or NULL */

	/* Literals, or NULL. `unprobed_exit` is any such reason here, in a part, or wherever it
	 * jumps. */
	const char *unseen; /* why a call may leave by a way that takes no probe */
	const char *unprobed_exit;
	bool calls_in_place; /* as in its listing */

	struct function_cfg **dependants; /* those that have it as a part, or jump to it */
	size_t dependant_count;

	/* Empty for a slot, which stands for the bodies that it may lead to. */
	struct cfg cfg;
};

/* Into which files tail calls are followed. */
enum tail_call_reach { FOLLOWS_NOTHING, FOLLOWS_OWN_FILE, FOLLOWS_LIBRARIES };

/* Initialise it as { .follows = ... }. */
struct exits {
	enum tail_call_reach follows;
	struct module *modules;
	struct number_table by_start;
	struct function_cfg **fn_cfgs;
	size_t count;
};

/* The function at an address of a target. It is blank until exits_explore(). */
struct function_cfg *exits_add(struct exits *exits, const struct target *target, uint64_t address);

/* Once, after all functions are added. */
void exits_explore(struct exits *exits);
void exits_free(struct exits *exits);

bool function_cfg_has_chunk(const struct function_cfg *fn_cfg, const struct function_cfg *chunk);

/* Of an exit of one of its own parts: whether it goes back to its start, or out of them all. */
bool function_cfg_loops_at(const struct function_cfg *fn_cfg, const struct function_cfg *chunk,
			   const struct exit *exit);
bool function_cfg_leaves_at(const struct function_cfg *fn_cfg, const struct function_cfg *chunk,
			    const struct exit *exit);

#endif
