#include "arch/regstate.h"

struct content regstate_get(const struct regstate *regstate, unsigned number)
{
	/* HOLDS_INITIAL must not be copied: it would be false of another register. */
	if (regstate->kinds[number] == HOLDS_INITIAL)
		return UNKNOWN_CONTENT;
	return (struct content){ regstate->kinds[number], regstate->values[number] };
}

void regstate_set(struct regstate *regstate, unsigned number, struct content content)
{
	regstate->kinds[number] = (uint8_t)content.kind;
	regstate->values[number] = content.value;
}

void regstate_forget(struct regstate *regstate, uint32_t mask)
{
	for (; mask; mask &= mask - 1)
		regstate->kinds[__builtin_ctz(mask)] = HOLDS_UNKNOWN;
}

uint64_t regstate_address(const struct regstate *regstate, unsigned number)
{
	return regstate->kinds[number] == HOLDS_ADDRESS ? regstate->values[number] : 0;
}

struct content content_sum(struct content a, struct content b)
{
	bool is_of_table = (a.kind == HOLDS_ADDRESS && b.kind == HOLDS_OFFSET) ||
			   (a.kind == HOLDS_OFFSET && b.kind == HOLDS_ADDRESS);

	if (a.kind == HOLDS_DISTANCE || b.kind == HOLDS_DISTANCE)
		return UNKNOWN_CONTENT;
	return (struct content){ HOLDS_SUM, is_of_table && a.value == b.value ? a.value : 0 };
}

void content_jump(struct content content, struct instruction *instruction)
{
	instruction->flow = FLOW_INDIRECT_JUMP;
	if (content.kind >= HOLDS_SLOT) {
		instruction->flow = (enum flow)content.kind;
		instruction->target = content.value;
	}
}
