/* The length and the ModRM operands of an x86 instruction. */
#ifndef ARCH_X86DECODE_H
#define ARCH_X86DECODE_H

#include "support/span.h"

enum { X86_MAX_LENGTH = 15 };
enum x86_register { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_NO_REGISTER = 16 };
enum { X86_REX_B = 1, X86_REX_X = 2, X86_REX_R = 4, X86_REX_W = 8 };
enum x86_encoding { X86_LEGACY, X86_VEX, X86_EVEX, X86_XOP };

enum x86_prefix {
	X86_SIZE_PREFIX = 1,
	X86_ADDRESS_PREFIX = 2,
	X86_REPEAT_PREFIX = 4,
	X86_LOCK_PREFIX = 8,
	X86_THREAD_PREFIX = 16,  /* fs, gs */
	X86_SEGMENT_PREFIX = 32, /* the other four */
};

/* An opcode is its last byte, plus 256 times the number of its map. */
enum { X86_MAP_0F = 0x100, X86_MAP_0F38 = 0x200, X86_MAP_0F3A = 0x300 };

struct x86_instruction {
	unsigned length, opcode;
	uint8_t prefixes; /* enum x86_prefix */
	uint8_t rex;      /* or 0 */
	enum x86_encoding encoding;
	uint8_t opcode_end;
	bool is_word_size; /* its operands are as wide as a pointer */

	/* ModRM's and SIB's registers, or X86_NO_REGISTER. A vector prefix's bits are left out. */
	uint8_t reg, base, index;
	uint8_t scale;               /* in bytes; 0 without a SIB byte */
	bool is_memory;              /* otherwise `base` is the r/m register */
	bool has_displacement_alone; /* no base or index; in 64-bit code, RIP-relative */
	int32_t displacement, immediate;
};

/* Any bytes decode to something, at least one byte long. x86_look_up() tells if it is real. */
void x86_decode(struct x86_instruction *instruction, struct span code, bool is_64_bit);

unsigned x86_dwarf_number(unsigned number, bool is_64_bit); /* of a register */

/* Whether `opcode` is one of the bytes of the string `opcodes`. */
bool x86_is_among(unsigned opcode, const char *opcodes);

#endif
