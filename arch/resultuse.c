/* Whether x86 or arm64 code reads or sets the register that holds a result. */
#include "arch/arm64.h"
#include "arch/x86.h"
#include "arch/x86decode.h"

enum { MAX_INSTRUCTIONS = 12 };

/* What an instruction does with the result register. An unknown instruction ends the search. */
enum effect { LEAVES_IT, READS_IT, SETS_IT, ENDS_SEARCH };

static enum effect effect_of(bool reads, bool writes)
{
	return reads ? READS_IT : writes ? SETS_IT : LEAVES_IT;
}

static bool is_x86_load(unsigned opcode)
{
	if (opcode >= X86_MAP_0F) /* movzx and movsx */
		return x86_is_among(opcode - X86_MAP_0F, "\xb6\xb7\xbe\xbf");
	return x86_is_among(opcode, "\x8a\x8b\x8d\x63\x69\x6b"); /* mov, lea, movsxd, imul */
}

static enum effect x86_effect(const struct x86_instruction *instruction)
{
	enum { LAST_ARITHMETIC = 0x3f, SBB = 3, SUB = 5, XOR = 6 };
	unsigned opcode = instruction->opcode, operation = opcode >> 3;
	bool is_register = instruction->reg == X86_AX;
	bool is_operand = instruction->base == X86_AX && !instruction->is_memory;
	bool is_address = instruction->is_memory &&
			  (instruction->base == X86_AX || instruction->index == X86_AX);

	if (instruction->encoding != X86_LEGACY)
		return ENDS_SEARCH;
	if (is_x86_load(opcode))
		return effect_of(is_operand || is_address, is_register);
	if (x86_is_among(opcode, "\x88\x89")) /* mov from a register */
		return effect_of(is_register || is_address, is_operand);
	if (x86_is_among(opcode, "\xc6\xc7")) /* mov of a constant */
		return effect_of(is_address, is_operand);
	/* test with a constant, cltq, cltd, and arithmetic with a constant */
	if (x86_is_among(opcode, "\xa8\xa9\x98\x99") ||
	    (opcode <= LAST_ARITHMETIC && (opcode & 6) == 4))
		return READS_IT;
	if (opcode <= LAST_ARITHMETIC && !(opcode & 4) && is_register && is_operand &&
	    (operation == XOR || operation == SUB || operation == SBB))
		return SETS_IT;
	/* Other arithmetic, test and imul */
	if ((opcode <= LAST_ARITHMETIC && !(opcode & 4)) || x86_is_among(opcode, "\x84\x85") ||
	    opcode == X86_MAP_0F + 0xaf)
		return effect_of(is_register || is_operand || is_address, false);
	/* Arithmetic and shifts with a constant. "or $-1" and "and $0" only set a register. */
	if (x86_is_among(opcode, "\x80\x81\x83\xc0\xc1\xd1")) {
		bool sets = (instruction->reg % 8 == 1 && instruction->immediate == -1) ||
			    (instruction->reg % 8 == 4 && !instruction->immediate && opcode < 0xc0);

		return effect_of(is_address || (is_operand && !sets), is_operand);
	}
	/* pop, and mov of a constant, where the opcode names another register */
	if (operation == 0x58 >> 3 || operation == 0xb8 >> 3)
		return effect_of(false, !(opcode & 7) && !(instruction->rex & X86_REX_B));
	return ENDS_SEARCH;
}

bool x86_reads_result(const struct elf *elf, struct span code)
{
	struct x86_instruction instruction;
	enum effect effect = LEAVES_IT;

	x86_decode(&instruction, code, elf->machine == EM_X86_64);
	for (unsigned count = 0; effect == LEAVES_IT && count < MAX_INSTRUCTIONS; count++) {
		code = span_from(code, instruction.length);
		x86_decode(&instruction, code, elf->machine == EM_X86_64);
		effect = code.size ? x86_effect(&instruction) : ENDS_SEARCH;
	}
	return effect == READS_IT;
}

bool x86_sets_result(const struct elf *elf, struct span code)
{
	struct x86_instruction instruction;

	for (; code.size; code = span_from(code, instruction.length)) {
		x86_decode(&instruction, code, elf->machine == EM_X86_64);
		if (x86_effect(&instruction) == SETS_IT)
			return true;
	}
	return false;
}

static enum effect arm64_effect(uint32_t word)
{
	bool is_target = !(word & 31), is_first = !(word >> 5 & 31), is_second = !(word >> 16 & 31);

	if ((word & 0x7c000000) == 0x34000000) /* cbz, tbz and their opposites */
		return is_target ? READS_IT : ENDS_SEARCH;
	/* adr, adrp, and mov of a constant */
	if ((word & 0x1f000000) == 0x10000000 || (word & 0x1f800000) == 0x12800000)
		return effect_of(false, is_target);
	if ((word & 0x1c000000) == 0x10000000) /* arithmetic with a constant */
		return effect_of(is_first, is_target);
	/* Arithmetic with a register, and multiplication */
	if ((word & 0x1e000000) == 0x0a000000 || (word & 0x1f000000) == 0x1b000000)
		return effect_of(is_first || is_second, is_target);
	if ((word & 0x3e000000) == 0x38000000) /* a load or a store of one integer */
		return effect_of(is_first || (is_target && !(word >> 22 & 3)), is_target);
	return ENDS_SEARCH;
}

bool arm64_reads_result(const struct elf *elf, struct span code)
{
	enum effect effect = LEAVES_IT;

	(void)elf;
	code.big_endian = false;
	for (uint64_t count = 1; effect == LEAVES_IT && count <= MAX_INSTRUCTIONS; count++)
		effect = arm64_effect(span_u32(code, 4 * count));
	return effect == READS_IT;
}

bool arm64_sets_result(const struct elf *elf, struct span code)
{
	(void)elf;
	code.big_endian = false;
	for (; code.size >= 4; code = span_from(code, 4)) {
		uint32_t word = span_u32(code, 0);

		/* Arithmetic often reads x0 too, where it holds the first argument. */
		if (arm64_effect(word) == SETS_IT ||
		    (!(word & 31) && (word & 0x1c000000) == 0x10000000) ||
		    (!(word & 31) && (word & 0x1e000000) == 0x0a000000))
			return true;
	}
	return false;
}
