/* Which x86 instructions are plain, and what they do; see effect.h. */
#include "arch/effect.h"
#include "arch/x86.h"
#include "arch/x86opcodes.h"
#include "support/memory.h"

enum { ADD = 0, SUB = 5, CMP = 7 }; /* in an opcode's bits 3 to 5, or in ModRM's register field */
enum {
	PUSH = 0x50,
	POP = 0x58,
	STORE = 0x89,
	LOAD = 0x8b,
	NOP = 0x90,
	UNARY = 0xf6,
	GROUP_5 = 0xff
};
enum { LONG_NOP = X86_MAP_0F | 0x1f, FS_PREFIX = 0x64, GS_PREFIX = 0x65 };

/* What an instruction does with ModRM's other operand, if it has one. */
enum use { NOT_PLAIN, IGNORES, READS, NEEDS_REGISTER };

/* Of SSE, only moves and logic: arithmetic may trap, and so may an operand that must be aligned. */
static const struct {
	unsigned map;
	const char *opcodes;
	enum use use;
} uses[] = {
	{ 0, "\x8d\x98\x99\xa8\xa9", IGNORES },
	{ 0, "\x63\x69\x6b\x84\x85\x8a\x8b", READS },
	{ 0, "\x88\x89\xc0\xc1\xd0\xd1\xd2\xd3", NEEDS_REGISTER },
	{ X86_MAP_0F, "\x1f\xc8\xc9\xca\xcb\xcc\xcd\xce\xcf", IGNORES },
	{ X86_MAP_0F, "\x10\x6e\xaf\xb6\xb7\xbc\xbd\xbe\xbf", READS },
	{ X86_MAP_0F, "\x11\x14\x28\x29\x54\x55\x56\x57\x6c\x6f\x70\x7e\xa3\xba\xd6\xef",
	  NEEDS_REGISTER },
};

static enum use use_of(const struct x86_instruction *x86)
{
	unsigned opcode = x86->opcode, variant = x86->reg & 7;

	if (opcode < 0x40 && (opcode & 7) < 6)
		return opcode & 6 || opcode >> 3 == CMP ? READS : NEEDS_REGISTER;
	if (opcode >> 2 == 0x80 >> 2)
		return variant == CMP ? READS : NEEDS_REGISTER;
	if (opcode >> 4 == PUSH >> 4 || opcode >> 4 == 0xb) /* also pop, and mov of a constant */
		return IGNORES;
	if (opcode >> 1 == 0xc6 >> 1) /* the other variant aborts a transaction */
		return variant ? NOT_PLAIN : NEEDS_REGISTER;
	if (opcode >> 1 == UNARY >> 1) /* test; not and neg; products; quotients */
		return (enum use[]){ READS, NEEDS_REGISTER, READS, NOT_PLAIN }[variant / 2];
	if (opcode >> 1 == GROUP_5 >> 1)
		return variant < 2 ? NEEDS_REGISTER : NOT_PLAIN;
	if (opcode >> 4 == (X86_MAP_0F | 0x40) >> 4) /* cmov */
		return READS;
	if (opcode >> 4 == (X86_MAP_0F | 0x90) >> 4) /* setcc */
		return NEEDS_REGISTER;
	for (size_t i = 0; i < COUNT_OF(uses); i++)
		if (x86_is_among(opcode - uses[i].map, uses[i].opcodes))
			return uses[i].use;
	return NOT_PLAIN;
}

/* Memory that may be known to be there: the thread's own storage, the stack, a constant address. */
static bool take_read(struct plain_effect *effect, const struct x86_instruction *x86,
		      bool has_tls_prefix)
{
	if (x86->index != X86_NO_REGISTER)
		return false;
	if (x86->prefixes & X86_THREAD_PREFIX)
		return has_tls_prefix && x86->base == X86_NO_REGISTER;
	effect->reads_constant_address = x86->base == X86_NO_REGISTER;
	effect->reads_stack = x86->base == X86_SP;
	effect->stack_offset = x86->displacement;
	return effect->reads_constant_address || effect->reads_stack;
}

/* The instruction writes the stack pointer. Tells whether it only adds a constant. */
static bool take_lowering(struct plain_effect *effect, const struct x86_instruction *x86)
{
	unsigned variant = x86->reg & 7;

	if (!x86->is_word_size || x86->immediate == INT32_MIN ||
	    !x86_is_among(x86->opcode, "\x81\x83") || (variant != ADD && variant != SUB))
		return false;
	effect->lowering = variant == SUB ? x86->immediate : -x86->immediate;
	return true;
}

bool x86_effect_of(struct plain_effect *effect, const struct elf *elf, struct span code)
{
	enum { ENDBR_EITHER = 1 << 24 };
	bool is_64_bit = elf->machine == EM_X86_64;
	bool has_tls_prefix = span_u8(code, 0) == (is_64_bit ? FS_PREFIX : GS_PREFIX);
	struct x86_instruction x86;
	struct x86_effect known;

	*effect = NO_EFFECT;
	if ((span_u32(code, 0) | ENDBR_EITHER) == 0xfb1e0ff3 || span_u8(code, 0) == NOP)
		return true;
	x86_decode(&x86, code, is_64_bit);

	/* A processor may lack what has a vector prefix. */
	enum use use = x86.encoding ? NOT_PLAIN : use_of(&x86);

	if (use == NOT_PLAIN || !x86_look_up(&x86, code, is_64_bit, &known) || known.is_odd ||
	    x86.prefixes & (X86_LOCK_PREFIX | X86_ADDRESS_PREFIX) ||
	    (x86.prefixes & X86_SEGMENT_PREFIX && x86.opcode != LONG_NOP) ||
	    (x86.prefixes & X86_SIZE_PREFIX && x86.opcode >> 4 == PUSH >> 4) ||
	    (x86.is_memory && use != IGNORES &&
	     (use != READS || !take_read(effect, &x86, has_tls_prefix))))
		return false;
	if (x86.opcode >> 3 == PUSH >> 3) {
		effect->pushes = true;
		effect->lowering = is_64_bit ? 8 : 4;
		return true;
	}
	if (known.written >> X86_SP & 1)
		return take_lowering(effect, &x86);
	if (x86.opcode >> 3 == POP >> 3) {
		effect->reads_stack = true;
		effect->lowering = is_64_bit ? -8 : -4;
	}
	for (unsigned number = 0; number < X86_NO_REGISTER; number++)
		effect->written |= (known.written >> number & 1)
				   << x86_dwarf_number(number, is_64_bit);
	if (x86.is_word_size && !x86.is_memory && (x86.opcode == STORE || x86.opcode == LOAD))
		effect->source = (uint8_t)x86_dwarf_number(x86.opcode == STORE ? x86.reg : x86.base,
							   is_64_bit);
	return true;
}
