/* What the kernel makes of a breakpoint on an x86 instruction. */
#include "arch/x86.h"

#include "arch/x86decode.h"
#include "support/memory.h"

/* Invalid in 64-bit code, and so refused there. D5 is APX's prefix, which 6.1 does not know. */
#define LEGACY_OPCODES "\x06\x0e\x16\x1e\x27\x2f\x37\x3f\x60\x61\x62\x82\x9a\xd4\xd5\xd6\xea"

/* Pops of segment registers, port I/O, interrupts and hlt. */
#define SYSTEM_OPCODES \
	"\x07\x17\x1f\x6c\x6d\x6e\x6f\xcc\xcd\xce\xcf\xe4\xe5\xe6\xe7\xec\xed\xee\xef\xf1\xf4\xfa\xfb"

/*
 * The kernel emulates these, or fixes them up after the step: nop, far call, popf, returns, call
 * and jumps.
 */
#define FLOW_OPCODES "\x90\x9a\x9d\xc2\xc3\xca\xcb\xe8\xe9\xea\xeb\xff"

#define STRING_OPCODES "\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf"

/* Vector opcodes that Linux 6.1 cannot decode: AVX-VNNI-INT, AVX-IFMA, SM3, FMA4 and their like. */
#define UNKNOWN_IN_0F38 "\x50\x51\xb0\xb1\xb4\xb5\xd2\xd3\xda\xe0\xe1\xe2\xe3"
#define UNKNOWN_IN_0F3A "\x48\x49\x5c\x5d\x5e\x5f\x68\x69\x6a\x6b\xde"

/* Linux 5.10 also lacks AMX's configuration, and knows two of VNNI with EVEX alone. */
#define UNKNOWN_IN_VEX_0F38 "\x49\x52\x53"

static enum verdict judge_vector(const struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode & 0xff, map = instruction->opcode - opcode;
	const char *unknown = map == X86_MAP_0F3A ? UNKNOWN_IN_0F3A : "";

	if (opcode >> 4 == 7 || x86_is_among(opcode, FLOW_OPCODES))
		return MISEXECUTED;
	if (map == X86_MAP_0F38)
		unknown = instruction->encoding == X86_VEX ? UNKNOWN_IN_VEX_0F38 UNKNOWN_IN_0F38
							   : UNKNOWN_IN_0F38;
	return map > X86_MAP_0F3A || x86_is_among(opcode, unknown) ? REFUSED_BY_SOME : ACCEPTED;
}

static bool is_branch(unsigned opcode)
{
	return opcode >> 4 == 7 || opcode >> 4 == (X86_MAP_0F | 0x80) >> 4 ||
	       x86_is_among(opcode, "\xe0\xe1\xe2\xe3\xe8\xe9\xeb");
}

static bool is_misexecuted(const struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode, variant = instruction->reg & 7;

	if (opcode == 0x90) /* xchg %rax,%r8 is emulated as nop */
		return instruction->rex & X86_REX_B;
	if (opcode == 0x9c) /* pushf saves the trap flag, and a later popf raises SIGTRAP */
		return true;
	/* A single step over an instruction that enters the kernel ends one too late. */
	if (opcode == (X86_MAP_0F | 0x01)) /* sgdt, sidt, smsw */
		return (instruction->is_memory && variant < 2) || variant == 4;
	return opcode == X86_MAP_0F || /* sldt, str */
	       opcode == (X86_MAP_0F | 0x05) ||
	       opcode == (X86_MAP_0F | 0x34); /* syscall, sysenter */
}

/*
 * The kernel decodes an instruction once, for the first process that maps the file; and a linker, a
 * debugger or uprobe may be a 64-bit one. It then takes an absolute address for a relative one, and
 * inc or dec for a prefix of the next instruction.
 */
static bool differs_in_64_bits(const struct x86_instruction *instruction)
{
	return instruction->has_displacement_alone || instruction->prefixes & X86_ADDRESS_PREFIX ||
	       (!instruction->encoding && instruction->opcode >> 4 == 4);
}

enum verdict x86_probeable(const struct elf *elf, struct span code, enum verdict verdict)
{
	struct x86_instruction instruction;
	bool is_64_bit = elf->machine == EM_X86_64;
	unsigned opcode;

	x86_decode(&instruction, code, is_64_bit);
	/* The kernel takes the opcode byte after a VEX or EVEX prefix for a one-byte opcode. */
	opcode = instruction.encoding ? instruction.opcode & 0xff : instruction.opcode;

	if (instruction.encoding == X86_XOP) /* the kernel decodes it as pop */
		return MISEXECUTED;
	if (instruction.prefixes & (X86_LOCK_PREFIX | X86_SEGMENT_PREFIX) ||
	    x86_is_among(opcode, is_64_bit ? LEGACY_OPCODES SYSTEM_OPCODES : SYSTEM_OPCODES) ||
	    (opcode == 0x8e && (instruction.reg & 7) == 2)) /* mov to %ss */
		return REFUSED;
	if (!is_64_bit && differs_in_64_bits(&instruction))
		return MISEXECUTED;
	if (instruction.encoding)
		return judge_vector(&instruction);
	if ((instruction.prefixes & X86_SIZE_PREFIX && is_branch(opcode)) ||
	    opcode >> 1 == (X86_MAP_0F | 0x78) >> 1) /* extrq, insertq */
		return REFUSED;
	if (instruction.prefixes & X86_REPEAT_PREFIX && x86_is_among(opcode, STRING_OPCODES))
		return REPEATED;

	return is_misexecuted(&instruction) ? MISEXECUTED : verdict;
}

enum quirk x86_quirk_at(const struct elf *elf, struct span code)
{
	struct x86_instruction instruction;

	x86_decode(&instruction, code, elf->machine == EM_X86_64);
	if (instruction.encoding)
		return QUIRK_NONE;
	if (instruction.opcode == (X86_MAP_0F | 0x1f) && instruction.length == 5)
		return QUIRK_LONG_NOP;
	if (instruction.opcode == 0xe8 ||
	    (instruction.opcode == 0xff && (instruction.reg & 7) == 2))
		return QUIRK_CALL;
	return QUIRK_NONE;
}

static bool is_nop_of(struct span code, unsigned length, const char *start)
{
	char nop[X86_MAX_LENGTH] = { 0 };

	stpcpy(nop, start);
	return span_has(code, 0, length) && !memcmp(code.bytes, nop, length);
}

/* The kernel knows only the long nops that it would itself use. */
static enum emulation emulation_of_nop(const struct elf *elf, struct span code, unsigned length)
{
	static const char *const starts[] = {
		[3] = "\x0f\x1f",
		[4] = "\x0f\x1f\x40",
		[5] = "\x0f\x1f\x44",
		[6] = "\x66\x0f\x1f\x44",
		[7] = "\x0f\x1f\x80",
		[8] = "\x0f\x1f\x84",
		[10] = "\x66\x2e\x0f\x1f\x84",
	};

	if (length >= COUNT_OF(starts) || !starts[length] || elf->word_size != 8 ||
	    !is_nop_of(code, length, starts[length]))
		return STEPPED;
	return length == COUNT_OF(starts) - 1 ? REPLACED_BY_CALL : EMULATED_AS_NOP;
}

/* The kernel emulates relative jumps and calls, the push of a register, and nops. */
enum emulation x86_emulation_at(const struct elf *elf, struct span code)
{
	struct x86_instruction instruction;

	x86_decode(&instruction, code, elf->machine == EM_X86_64);

	unsigned opcode = instruction.opcode;

	if (instruction.encoding || opcode >> 2 == 0xe0 >> 2) /* loop and jrcxz are stepped */
		return STEPPED;
	if (opcode == (X86_MAP_0F | 0x1f))
		return emulation_of_nop(elf, code, instruction.length);
	if (opcode >> 3 == 0x50 >> 3)
		return instruction.length == 1 ||
				       (instruction.length == 2 && instruction.rex == 0x41)
			       ? EMULATED
			       : STEPPED;
	return is_branch(opcode) || opcode == 0x90 ? EMULATED : STEPPED;
}
