/* The length and the ModRM operands of an x86 instruction. */
#ifndef ARCH_X86DECODE_H
#define ARCH_X86DECODE_H

#include "support/span.h"

enum x86_register { X86_SP = 4, X86_BP = 5, X86_NO_REGISTER = 16 };

/* An opcode is its last byte, plus 256 times the number of its map. */
enum { X86_MAP_0F = 0x100, X86_MAP_0F38 = 0x200, X86_MAP_0F3A = 0x300 };

struct x86_instruction {
	unsigned length, opcode;
	bool has_refused_prefix; /* lock, or a segment other than fs and gs */
	bool has_size_prefix, has_repeat_prefix;
	bool is_vector;    /* VEX or EVEX */
	bool is_word_size; /* its operands are as wide as a pointer */
	bool has_rex_b;

	/* X86_NO_REGISTER without ModRM; `base` also for an address that is not base + constant. */
	unsigned reg, base;
	bool is_memory;              /* else `base` is the other register */
	bool has_displacement_alone; /* which 64-bit code counts from the next instruction */
	int32_t displacement, immediate;
};

/* Any bytes decode to something, at least one byte long. */
void x86_decode(struct x86_instruction *instruction, struct span code, bool is_64_bit);

/* Whether it is one of these one-byte opcodes. */
bool x86_is_among(unsigned opcode, const char *opcodes);

#endif
