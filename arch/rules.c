#include "arch/rules.h"

unsigned rules_apply(const struct opcode_rule *rules, uint32_t word)
{
	while ((word & rules->mask) != rules->bits)
		rules++;
	return rules->meaning;
}
