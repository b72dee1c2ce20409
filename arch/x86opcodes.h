/* Which x86 opcodes exist, which of them compilers use, and which registers they write. */
#ifndef ARCH_X86OPCODES_H
#define ARCH_X86OPCODES_H

#include "arch/x86decode.h"

struct x86_effect {
	bool is_odd;
	/* A bit for each general register that it may write, less the %sp of a push. */
	uint32_t written;
};

/*
 * False unless the instruction's opcode and group are defined. `code` is what it was decoded from.
 * An SSE or vector opcode counts with any prefix and operands, since those leave its length alone.
 */
bool x86_look_up(const struct x86_instruction *instruction, struct span code, bool is_64_bit,
		 struct x86_effect *effect);

#endif
