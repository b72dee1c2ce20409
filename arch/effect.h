/*
 * All that a plain instruction does. A plain one goes on to the next, and raises no signal whatever
 * its registers hold. The one exception is a stack that has no room for the function's frame.
 */
#ifndef ARCH_EFFECT_H
#define ARCH_EFFECT_H

#include <stdbool.h>
#include <stdint.h>

enum { EFFECT_NO_REGISTER = 0xff };

/* Registers have DWARF's numbers. */
struct plain_effect {
	uint32_t written;            /* a bit for each general register but the stack pointer */
	uint8_t source;              /* the register that the one written is a whole copy of */
	int32_t lowering;            /* of the stack pointer, in bytes */
	bool reads_constant_address; /* which is plain only if the file is loaded there */

	/* A store on the stack. The offset counts from the stack pointer before the instruction. */
	int32_t store_offset;
	uint8_t store_size; /* at most; 0 if it stores nothing */
	uint8_t stored[2];  /* the registers of 64 bits in its first words */
};

#define NO_EFFECT                                             \
	((struct plain_effect){ .source = EFFECT_NO_REGISTER, \
				.stored = { EFFECT_NO_REGISTER, EFFECT_NO_REGISTER } })

#endif
