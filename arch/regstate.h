/* What the decoders track of each register, so as to classify a jump through it. */
#ifndef ARCH_REGSTATE_H
#define ARCH_REGSTATE_H

#include "arch/instruction.h"

/* The last three kinds have the value of the flow of a jump through such a register. */
enum content_kind {
	HOLDS_INITIAL, /* unchanged since the straight-line code began */
	HOLDS_UNKNOWN,
	HOLDS_DISTANCE, /* a constant, or a lone offset: added to an address it gives a function */
	HOLDS_ADDRESS,
	HOLDS_PAGE,   /* arm64's adrp */
	HOLDS_ENTRY,  /* 32 bits from the table at `value` */
	HOLDS_OFFSET, /* the same, with their sign extended */
	HOLDS_SLOT = FLOW_SLOT_JUMP,
	HOLDS_TABLE_WORD = FLOW_TABLE_JUMP,
	HOLDS_SUM = FLOW_SUM_JUMP,
};

struct content {
	enum content_kind kind;
	uint64_t value;
};

#define UNKNOWN_CONTENT ((struct content){ HOLDS_UNKNOWN, 0 })

struct content regstate_get(const struct regstate *regstate, unsigned number);
void regstate_set(struct regstate *regstate, unsigned number, struct content content);

/* Forgets the registers that have a bit in `mask`. */
void regstate_forget(struct regstate *regstate, uint32_t mask);

/* The address that a register is known to hold, or 0. */
uint64_t regstate_address(const struct regstate *regstate, unsigned number);

struct content content_sum(struct content a, struct content b);

/* The address of the word that the content was loaded from, or 0. */
static inline uint64_t content_slot(struct content content)
{
	return content.kind == HOLDS_SLOT ? content.value : 0;
}

/* Fills in the flow and the target of a jump to `content`. */
void content_jump(struct content content, struct instruction *instruction);

#endif
