/*
 * All that a plain instruction does. A plain one goes on to the next, and raises no signal whatever
 * its registers hold. So no store is plain but a push, and that only where it has room.
 */
#ifndef ARCH_EFFECT_H
#define ARCH_EFFECT_H

#include <stdbool.h>
#include <stdint.h>

enum { EFFECT_NO_REGISTER = 0xff };

/* Registers have DWARF's numbers. */
struct plain_effect {
	uint32_t written; /* a bit for each general register but the stack pointer */
	uint8_t source;   /* the register that the one written is a whole copy of */
	int32_t lowering; /* of the stack pointer, in bytes */

	/* These are plain only where their user knows that the memory is there. */
	bool reads_constant_address, reads_stack, pushes;
	int32_t stack_offset; /* of that read, from the stack pointer before the instruction */
};

#define NO_EFFECT ((struct plain_effect){ .source = EFFECT_NO_REGISTER })

#endif
