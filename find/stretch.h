/*
 * A stretch is the plain instructions (see arch/effect.h) that lead from an address to one which is
 * cheaper to probe. Whatever passes its start also reaches its end, so a probe there serves as
 * well, unless something else leads there too; see joins.h.
 */
#ifndef FIND_STRETCH_H
#define FIND_STRETCH_H

#include "arch/effect.h"
#include "arch/registers.h"
#include "find/target.h"

/* Registers have DWARF's numbers. */
struct stretch {
	uint64_t start;
	int32_t length;    /* negative if it goes back to Go's stack check */
	const char *flags; /* then the register that tells whether the check is passed; else NULL */
	int32_t frame_size; /* how far it has lowered the stack pointer */

	/* At its end, where the value is that each register had at its start. */
	uint8_t holders[REGISTER_COUNT]; /* a register, or EFFECT_NO_REGISTER */
	int32_t slots[REGISTER_COUNT];   /* from the first stack pointer to a copy; or 0 */

	bool has_stored;     /* on the stack */
	bool changes_memory; /* above the first stack pointer */
	bool ends_prologue;  /* its end is the push that starts to build a frame */
};

/* False if the instruction at `start` is as cheap as any that can be reached so. */
bool stretch_find(struct stretch *stretch, const struct target *target, uint64_t start);

/* The same for a USDT marker, whose only better place is a long nop right behind it. */
bool stretch_find_at_marker(struct stretch *stretch, const struct target *target, uint64_t start);

/*
 * The same for the entry of a Go function, which lies right after the branch of its stack check.
 * That has every register as the entry will, and is a call unless it is taken.
 */
bool stretch_find_go_check(struct stretch *stretch, const struct target *target, uint64_t function);

/* Whether the running kernel emulates this instruction, which is far quicker than a single step. */
bool stretch_is_emulated(const struct target *target, uint64_t offset);

#endif
