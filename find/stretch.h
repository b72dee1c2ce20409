/*
 * A stretch is the plain instructions (see arch/effect.h) between a place that is to be watched and
 * one that is cheaper to probe. Whatever passes its start also reaches its end, so either serves,
 * unless something else leads into it; see joins.h.
 */
#ifndef FIND_STRETCH_H
#define FIND_STRETCH_H

#include "arch/effect.h"
#include "arch/registers.h"
#include "find/cfg.h"

/* Registers have DWARF's numbers. */
struct stretch {
	uint64_t start, end;
	bool is_backward; /* the place is its end and the probe its start, and not the other way */

	/* If the probe is on a branch, which leads to the place unless it is taken; else zeros. */
	struct condition condition;

	/* Where the probe finds what the stack pointer and the other registers are at the place. */
	int32_t frame_size;              /* so far above its own stack pointer */
	uint8_t holders[REGISTER_COUNT]; /* in that register; or EFFECT_NO_REGISTER */

	bool pushes; /* its first instruction does, which is its only store */
};

/* From the place to the probe. */
static inline int32_t stretch_distance(const struct stretch *stretch)
{
	return (int32_t)(stretch->is_backward ? stretch->start - stretch->end
					      : stretch->end - stretch->start);
}

/* Each of these is false if it finds nothing cheaper than the place itself. */

/* The first emulated instruction after a function's entry. */
bool stretch_from_entry(struct stretch *stretch, const struct target *target, uint64_t entry);

/* The long nop that newer headers put after a USDT marker. */
bool stretch_from_marker(struct stretch *stretch, const struct target *target, uint64_t marker);

/* The branch of a Go function's stack check, which its entry follows. Nothing else leads there. */
bool stretch_to_go_entry(struct stretch *stretch, const struct target *target, uint64_t function);

/* The last emulated instruction before a return, if no call can pass that twice. */
bool stretch_to_return(struct stretch *stretch, const struct target *target, const struct cfg *cfg,
		       uint64_t address);

/* Whether the running kernel emulates this instruction, which is far quicker than a single step. */
bool stretch_is_emulated(const struct target *target, uint64_t offset);

#endif
