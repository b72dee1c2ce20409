/* The operand of an indirect call or jump of x86, in terms that a probe can fetch. */
#include "arch/x86.h"

#include "arch/x86opcodes.h"

enum { STORE = 0x89, LOAD = 0x8b, LEA = 0x8d, GROUP_5 = 0xff, PUSH_VARIANT = 6 };

/* Those of push, pop, enter and leave that have no register in their last bits. */
#define STACK_OPCODES "\x06\x07\x0e\x16\x17\x1e\x1f\x60\x61\x68\x6a\x8f\x9c\x9d\xc8\xc9"

static const char *const names[X86_NO_REGISTER + 1] = {
	"ax", "cx", "dx",  "bx",  "sp",  "bp",  "si",  "di",
	"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
};

static bool has_odd_address(const struct x86_instruction *x86)
{
	return x86->prefixes & (X86_THREAD_PREFIX | X86_ADDRESS_PREFIX);
}

struct jump_operand x86_jump_operand(const struct elf *elf, struct span code, uint64_t address)
{
	bool is_64_bit = elf->machine == EM_X86_64;
	struct x86_instruction x86;

	code.big_endian = false;
	x86_decode(&x86, code, is_64_bit);

	uint64_t next = x86.has_displacement_alone && is_64_bit ? address + x86.length : 0;

	/* The odd variants are far calls and jumps. */
	return (struct jump_operand){ names[x86.base],
				      names[x86.index],
				      (int64_t)next + x86.displacement,
				      x86.scale,
				      x86.is_memory,
				      .is_known = x86.opcode == GROUP_5 && !(x86.reg & 1) &&
						  !has_odd_address(&x86) };
}

static bool pushes_or_pops(const struct x86_instruction *x86)
{
	unsigned opcode = x86->opcode;

	return !x86->encoding && (opcode >> 4 == 5 || x86_is_among(opcode, STACK_OPCODES) ||
				  (opcode == GROUP_5 && (x86->reg & 7) == PUSH_VARIANT) ||
				  (opcode >> 8 == X86_MAP_0F >> 8 &&
				   x86_is_among(opcode & 0xff, "\xa0\xa1\xa8\xa9")));
}

static bool is_written(const char *name, uint32_t written)
{
	for (unsigned i = 0; name && i < X86_NO_REGISTER; i++)
		if (name == names[i])
			return written >> i & 1;
	return false;
}

/*
 * The instruction sets the operand's base. Tells whether that is a plain move of a word. A 64-bit
 * kernel cannot follow a pointer of 32 bits.
 */
static bool follow_move(struct jump_operand *operand, const struct x86_instruction *x86,
			bool is_64_bit)
{
	if (x86->encoding || !x86->is_word_size || has_odd_address(x86) || operand->index ||
	    x86->index != X86_NO_REGISTER || (x86->is_memory && !is_64_bit))
		return false;
	operand->base = x86->has_displacement_alone
				? "ip"
				: names[x86->opcode == STORE ? x86->reg : x86->base];
	operand->loads_base = x86->is_memory;
	operand->base_offset = (int32_t)((uint32_t)x86->displacement +
					 (x86->has_displacement_alone ? x86->length : 0));
	return operand->base && (x86->opcode == LOAD || x86->opcode == STORE);
}

bool x86_rewind_operand(struct jump_operand *operand, const struct elf *elf, struct span code)
{
	bool is_64_bit = elf->machine == EM_X86_64;
	struct x86_instruction x86;
	struct x86_effect effect;

	code.big_endian = false;
	x86_decode(&x86, code, is_64_bit);
	if (!x86_look_up(&x86, code, is_64_bit, &effect) || pushes_or_pops(&x86) ||
	    (!x86.encoding && effect.written & 1 << X86_SP))
		return false;

	bool may_store = x86.is_memory && x86.opcode != LOAD && x86.opcode != LEA;

	if ((operand->is_memory && operand->base && may_store) ||
	    is_written(operand->index, effect.written) ||
	    (is_written(operand->base, effect.written) && !follow_move(operand, &x86, is_64_bit)))
		operand->is_known = false;
	return true;
}
