/* Tables that sort instructions by their first four bytes. */
#ifndef ARCH_RULES_H
#define ARCH_RULES_H

#include <stdint.h>

struct opcode_rule {
	unsigned meaning; /* from an enum that goes with the table */
	uint32_t mask, bits;
};

/* The meaning of the first rule that fits. The last has the mask 0, and so fits all. */
unsigned rules_apply(const struct opcode_rule *rules, uint32_t word);

#endif
