/* Finds x86 code that does more with its return address than return to it. */
#include "arch/x86.h"

#include "arch/x86decode.h"

enum { MAX_STEPS = 32 };

enum opcode {
	PUSH = 0x50, /* plus a register, as is POP */
	POP = 0x58,
	ARITHMETIC = 0x81,
	ARITHMETIC_SHORT = 0x83,
	STORE = 0x89,
	LOAD = 0x8b,
	LEA = 0x8d,
	JUMP = 0xe9,
	JUMP_SHORT = 0xeb,
	GROUP_5 = 0xff,
};

enum { ARITHMETIC_SUB = 5, GROUP_5_PUSH = 6 }; /* in ModRM's register field */

/* add, sub, xor, cmp and mov from memory, and cmp the other way. */
#define READING_OPCODES "\x03\x2b\x33\x39\x3b\x8b"

/* Other ways to move the stack pointer or to leave: pushes, returns, traps and calls. */
#define FINAL_OPCODES "\x68\x6a\x8f\x9c\x9d\xc2\xc3\xc8\xc9\xcc\xe8\xf4\xff"

static enum stack_use judge(const struct x86_instruction *instruction, enum x86_register base,
			    uint64_t distance)
{
	unsigned opcode = instruction->opcode;

	if (opcode == GROUP_5 ? instruction->reg != GROUP_5_PUSH : !instruction->is_word_size)
		return STACK_ORDINARY;
	if (instruction->is_memory && instruction->base == base &&
	    instruction->index == X86_NO_REGISTER &&
	    (uint64_t)instruction->displacement == distance &&
	    (opcode == GROUP_5 || x86_is_among(opcode, READING_OPCODES)))
		return STACK_USES_RETURN_ADDRESS;
	/* Compilers load the stack pointer only while a frame pointer keeps track of the frame. */
	if (base == X86_SP && opcode == LOAD && instruction->is_memory &&
	    instruction->reg == X86_SP)
		return STACK_SWITCHED;
	return STACK_ORDINARY;
}

/* Much quicker than decoding: false only if judge() would find nothing. */
static bool has_telling_bytes(struct span code, enum x86_register base, uint8_t displacement)
{
	if (!displacement) /* which may take no byte */
		return true;
	for (size_t i = 1; i < code.size; i++) {
		uint8_t before = code.bytes[i - 1], byte = code.bytes[i];

		/* ModRM and SIB both end in the base. */
		if ((byte == displacement && (before & 7) == base) ||
		    (base == X86_SP && before == LOAD && (byte >> 3 & 7) == X86_SP))
			return true;
	}
	return false;
}

/* Searches whole instructions, throughout which the return address is at `base` + `distance`. */
static enum stack_use search(const struct elf *elf, struct span code, enum x86_register base,
			     uint64_t distance)
{
	struct x86_instruction instruction;
	enum stack_use use = STACK_ORDINARY;

	if (!has_telling_bytes(code, base, (uint8_t)distance))
		return STACK_ORDINARY;
	for (; code.size && use == STACK_ORDINARY; code = span_from(code, instruction.length)) {
		x86_decode(&instruction, code, elf->machine == EM_X86_64);
		use = judge(&instruction, base, distance);
	}
	return use;
}

/* The return address is the word below the CFA. */
enum stack_use x86_stack_search(const struct elf *elf, struct span code, unsigned base,
				uint64_t offset)
{
	const struct arch *arch = arch_of(elf);
	bool is_from_sp = base == arch->unwind.numbers[UNWIND_SP];

	if (!is_from_sp && base != arch->unwind.numbers[UNWIND_FP])
		return STACK_ORDINARY;
	return search(elf, code, is_from_sp ? X86_SP : X86_BP, offset - arch->entry_frame.offset);
}

static bool ends_simple_code(const struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode;

	return (!instruction->is_memory && instruction->base == X86_SP) ||
	       (opcode == LEA && instruction->reg == X86_SP) || opcode >> 3 == POP >> 3 ||
	       opcode == (X86_MAP_0F | 0x0b) || x86_is_among(opcode, FINAL_OPCODES);
}

/*
 * Follows the function for as long as its instructions are simple. If they set up a frame pointer,
 * the rest is searched too.
 */
enum stack_use x86_stack_follow(const struct elf *elf, uint64_t offset, uint64_t size,
				bool has_unwind_entry)
{
	bool is_64_bit = elf->machine == EM_X86_64;
	struct span body = span_slice(elf->file, offset, has_unwind_entry ? 0 : size);
	uint64_t at = offset, depth = 0;

	for (unsigned steps = 0; steps < MAX_STEPS; steps++) {
		struct x86_instruction instruction;
		enum stack_use use;
		unsigned opcode;

		x86_decode(&instruction, span_from(elf->file, at), is_64_bit);
		use = judge(&instruction, X86_SP, depth);
		if (use != STACK_ORDINARY)
			return use;
		opcode = instruction.opcode;
		at += instruction.length;

		if (opcode >> 3 == PUSH >> 3)
			depth += is_64_bit ? 8 : 4;
		else if (opcode >> 3 == POP >> 3 && !depth)
			return STACK_USES_RETURN_ADDRESS;
		else if ((opcode == ARITHMETIC || opcode == ARITHMETIC_SHORT) &&
			 !instruction.is_memory && instruction.reg == ARITHMETIC_SUB &&
			 instruction.base == X86_SP)
			depth += (uint64_t)instruction.immediate;
		else if (opcode == STORE && instruction.reg == X86_SP && !instruction.is_memory &&
			 instruction.base == X86_BP)
			return search(elf, span_from(body, at - offset), X86_BP, depth);
		else if (opcode == STORE && !instruction.is_memory && instruction.base == X86_SP)
			return STACK_SWITCHED;
		else if (opcode == JUMP || opcode == JUMP_SHORT) /* it may be a tail call */
			at += (uint64_t)instruction.immediate;
		else if (ends_simple_code(&instruction))
			break;
	}
	return STACK_ORDINARY;
}
