/*
 * The calls that one function makes, and its tail calls. Each is an instruction that cfg.h is
 * certain of, so probes there and after it can time the callee without touching it.
 */
#ifndef FIND_OUTGOING_H
#define FIND_OUTGOING_H

#include "find/modules.h"

/* Addresses are virtual, and 0 where there is none. */
struct outgoing_call {
	uint64_t address;        /* comes first, as the key for support/search.h */
	uint64_t return_address; /* unless it is a tail call */
	uint64_t arrival;        /* where a direct call goes first, which may be the PLT */
	bool is_tail, is_conditional;
	bool may_return; /* its function goes on after it */
	struct condition condition;

	/* Where it leads. For a pointer, these are only a guess. */
	const struct target *callee_file; /* NULL if that is not known */
	uint64_t callee;
	const char *import; /* the name that the loader binds, or NULL */
	uint64_t slot;      /* in the GOT, for that */

	bool is_pointer;
	struct jump_operand operand; /* as at `site` */

	/* The instructions that take probes: its own or the one before, and the next after it. */
	uint64_t site, return_site;
	const char *hazard; /* why its own takes none, or NULL */

	/* The stack pointer at the function's entry was this register plus the offset. */
	const char *frame_register; /* NULL if that is not known */
	int64_t frame_offset;
};

struct outgoing_calls {
	struct module *module;
	uint64_t start;
	const char *name;          /* one of the function's symbols, or NULL */
	struct code_range *ranges; /* all that a call of it runs in */
	size_t range_count;
	struct outgoing_call *items; /* by address */
	size_t count;
	const char *doubt; /* why some may be missing, or NULL; a literal */
};

/* For the function that starts at an address of a module. `first` heads the module's list. */
void outgoing_find(struct outgoing_calls *calls, struct module *first, struct module *module,
		   uint64_t start);
void outgoing_free(struct outgoing_calls *calls);

/* Whether the function runs the instruction at that address of its file. */
bool outgoing_has_code(const struct outgoing_calls *calls, uint64_t address);

/* The slot that the PLT entry at this address jumps through; 0 for any other code. */
uint64_t outgoing_plt_slot(const struct target *target, uint64_t address);

#endif
