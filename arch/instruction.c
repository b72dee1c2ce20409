/*
 * The kernel puts a breakpoint over the instruction, and on each hit either emulates it or
 * single-steps a copy. What it refuses never fires, and what it mistakes corrupts the program.
 * The rules are those of arch_uprobe_analyze_insn() for each architecture.
 */
#include "arch/instruction.h"

#include <sys/utsname.h>

#include "arch/x86decode.h"
#include "support/memory.h"

enum verdict { ACCEPTED, REFUSED, REFUSED_BY_SOME, MISEXECUTED, REPEATED, MISALIGNED };

/* Invalid in 64-bit code, and so refused there. D5 is APX's prefix, which 6.1 does not know. */
#define X86_LEGACY_OPCODES "\x06\x0e\x16\x1e\x27\x2f\x37\x3f\x60\x61\x62\x82\x9a\xd4\xd5\xd6\xea"

/* Pops of segment registers, port I/O, interrupts and hlt. */
#define X86_SYSTEM_OPCODES \
	"\x07\x17\x1f\x6c\x6d\x6e\x6f\xcc\xcd\xce\xcf\xe4\xe5\xe6\xe7\xec\xed\xee\xef\xf1\xf4\xfa\xfb"

/* Emulated, or fixed up after the step: nop, far call, popf, returns, call and jumps. */
#define X86_FLOW_OPCODES "\x90\x9a\x9d\xc2\xc3\xca\xcb\xe8\xe9\xea\xeb\xff"

#define X86_STRING_OPCODES "\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf"

/* Vector opcodes that Linux 6.1 cannot decode: AVX-VNNI-INT, AVX-IFMA, SM3, FMA4 and their like. */
#define X86_UNKNOWN_IN_0F38 "\x50\x51\xb0\xb1\xb4\xb5\xd2\xd3\xda\xe0\xe1\xe2\xe3"
#define X86_UNKNOWN_IN_0F3A "\x48\x49\x5c\x5d\x5e\x5f\x68\x69\x6a\x6b\xde"

static enum verdict x86_judge_vector(unsigned map, unsigned opcode)
{
	if (opcode >> 4 == 7 || x86_is_among(opcode, X86_FLOW_OPCODES))
		return MISEXECUTED;
	if (map > X86_MAP_0F3A ||
	    (map == X86_MAP_0F38 && x86_is_among(opcode, X86_UNKNOWN_IN_0F38)) ||
	    (map == X86_MAP_0F3A && x86_is_among(opcode, X86_UNKNOWN_IN_0F3A)))
		return REFUSED_BY_SOME;
	return ACCEPTED;
}

static bool x86_is_branch(unsigned opcode)
{
	return opcode >> 4 == 7 || opcode >> 4 == (X86_MAP_0F | 0x80) >> 4 ||
	       x86_is_among(opcode, "\xe0\xe1\xe2\xe3\xe8\xe9\xeb");
}

static enum verdict x86_judge(struct span code, bool is_64_bit)
{
	struct x86_instruction instruction;
	unsigned opcode, variant;

	x86_decode(&instruction, code, is_64_bit);
	/* The kernel takes the opcode byte after a VEX or EVEX prefix for a one-byte opcode. */
	opcode = instruction.is_vector ? instruction.opcode & 0xff : instruction.opcode;
	variant = instruction.reg & 7;

	if (instruction.has_refused_prefix || x86_is_among(opcode, X86_SYSTEM_OPCODES) ||
	    (is_64_bit && x86_is_among(opcode, X86_LEGACY_OPCODES)) ||
	    (opcode == 0x8e && variant == 2)) /* mov to %ss */
		return REFUSED;
	if (instruction.is_vector)
		return x86_judge_vector(instruction.opcode - opcode, opcode);
	if (instruction.has_size_prefix && x86_is_branch(opcode))
		return REFUSED;
	if (instruction.has_repeat_prefix && x86_is_among(opcode, X86_STRING_OPCODES))
		return REPEATED;

	switch (opcode) {
	case 0x8f: /* XOP is decoded as pop */
		return variant ? MISEXECUTED : ACCEPTED;
	case 0x90: /* xchg %rax,%r8 is emulated as nop */
		return instruction.has_rex_b ? MISEXECUTED : ACCEPTED;
	case 0x9c: /* pushf saves the trap flag, and a later popf raises SIGTRAP */
	/* A step over whatever enters the kernel ends one instruction late. */
	case X86_MAP_0F | 0x00: /* sldt, str */
	case X86_MAP_0F | 0x05: /* syscall */
	case X86_MAP_0F | 0x34: /* sysenter */
		return MISEXECUTED;
	case X86_MAP_0F | 0x01: /* sgdt, sidt, smsw */
		return (instruction.is_memory && variant < 2) || variant == 4 ? MISEXECUTED
									      : ACCEPTED;
	case X86_MAP_0F | 0x78: /* extrq, insertq */
	case X86_MAP_0F | 0x79:
		return REFUSED;
	default:
		return ACCEPTED;
	}
}

/* The first rule that fits the first four bytes decides. Privileged instructions are left out. */
static const struct rule {
	uint16_t machine, verdict;
	uint32_t mask, bits;
} rules[] = {
	{ EM_AARCH64, ACCEPTED, 0xffffffff, 0xd503201f },    /* nop */
	{ EM_AARCH64, ACCEPTED, 0xffffffff, 0xd50320ff },    /* xpaclri */
	{ EM_AARCH64, ACCEPTED, 0xffffffbf, 0xd503211f },    /* pacia1716, pacib1716 */
	{ EM_AARCH64, ACCEPTED, 0xffffff9f, 0xd503231f },    /* paciasp and its like */
	{ EM_AARCH64, ACCEPTED, 0xffffff3f, 0xd503241f },    /* bti */
	{ EM_AARCH64, REFUSED, 0xfffff01f, 0xd503201f },     /* other hints */
	{ EM_AARCH64, REFUSED, 0xfff8f01f, 0xd500401f },     /* msr of an immediate */
	{ EM_AARCH64, REFUSED, 0xfff00000, 0xd5100000 },     /* msr of a register */
	{ EM_AARCH64, REFUSED, 0xffffffe0, 0xd53b4220 },     /* mrs of daif */
	{ EM_AARCH64, REFUSED, 0xff000000, 0xd4000000 },     /* svc, brk */
	{ EM_AARCH64, REFUSED, 0xfe000800, 0xd6000800 },     /* branches that authenticate */
	{ EM_AARCH64, REFUSED, 0x3f000000, 0x18000000 },     /* literal loads */
	{ EM_AARCH64, MISEXECUTED, 0x3f000000, 0x1c000000 }, /* the same, to vector registers */
	{ EM_AARCH64, REFUSED, 0x3f800000, 0x08000000 },     /* exclusive loads and stores */
	{ EM_AARCH64, REFUSED, 0x3b200c00, 0x19000400 },     /* cpy, set */

	{ EM_ARM, ACCEPTED, 0xfc300000, 0xf4100000 }, /* pld, pli */
	{ EM_ARM, ACCEPTED, 0xfe000000, 0xfa000000 }, /* blx to a label */
	{ EM_ARM, REFUSED, 0xf0000000, 0xf0000000 },  /* NEON, barriers */
	{ EM_ARM, REFUSED, 0x0c000000, 0x0c000000 },  /* VFP, coprocessors, svc */
	{ EM_ARM, ACCEPTED, 0x0ff000f0, 0x01000000 }, /* mrs */
	{ EM_ARM, ACCEPTED, 0x0ff000d0, 0x01200010 }, /* bx, blx */
	{ EM_ARM, ACCEPTED, 0x0ff000f0, 0x01600010 }, /* clz */
	{ EM_ARM, ACCEPTED, 0x0f9000f0, 0x01000050 }, /* qadd and its like */
	{ EM_ARM, REFUSED, 0x0f900080, 0x01000000 },  /* msr, bkpt, crc32 */
	{ EM_ARM, REFUSED, 0x0f0000f0, 0x01000090 },  /* exclusive loads and stores */
	{ EM_ARM, ACCEPTED, 0x0fff00f8, 0x03200000 }, /* nop, yield */
	{ EM_ARM, REFUSED, 0x0fb00000, 0x03200000 },  /* other hints, msr */
	{ EM_ARM, REFUSED, 0x0fd000f0, 0x07100010 },  /* sdiv, udiv */
	{ EM_ARM, REFUSED, 0x0ff000f0, 0x07f000f0 },  /* udf */
	{ EM_ARM, REFUSED, 0x0e00c000, 0x0800c000 },  /* ldm and stm of both lr and pc */

	{ EM_PPC, REFUSED, 0xf8000000, 0x08000000 },     /* tdi, twi */
	{ EM_PPC, REFUSED, 0xfc00077e, 0x7c000008 },     /* td, tw */
	{ EM_PPC, REFUSED, 0xfc000000, 0x44000000 },     /* sc, scv */
	{ EM_PPC, MISEXECUTED, 0xfc00073e, 0x7c000028 }, /* lwarx: each hit ends the reservation */

	{ EM_RISCV, REFUSED, 0x0000007f, 0x00000073 },         /* ecall, ebreak, CSR access */
	{ EM_RISCV, REFUSED, 0x0000007f, 0x0000000f },         /* fence */
	{ EM_RISCV, REFUSED, 0x0000ffff, 0x00009002 },         /* c.ebreak */
	{ EM_RISCV, MISEXECUTED, 0xf800007f, 0x1000002f },     /* lr, as lwarx */
	{ EM_RISCV, REFUSED_BY_SOME, 0x00006003, 0x00002001 }, /* c.j, c.jal and so c.addiw */
	{ EM_RISCV, REFUSED_BY_SOME, 0x0000c003, 0x0000c001 }, /* c.beqz, c.bnez */
	{ EM_RISCV, REFUSED_BY_SOME, 0x0000e07f, 0x00008002 }, /* c.jr, c.jalr */

	{ EM_S390, REFUSED, 0xff000000, 0x0b000000 }, /* bsm */
	{ EM_S390, REFUSED, 0xff000000, 0x0c000000 }, /* bassm */
	{ EM_S390, REFUSED, 0xff000000, 0x44000000 }, /* ex */
	{ EM_S390, REFUSED, 0xff0f0000, 0xc6000000 }, /* exrl */
	{ EM_S390, REFUSED, 0xffff0000, 0xb98d0000 }, /* epsw */
	{ EM_S390, REFUSED, 0xfffe0000, 0xe5600000 }, /* tbegin, tbeginc */
	{ EM_S390, REFUSED, 0xffff0000, 0xb2f80000 }, /* tend */
	{ EM_S390, REFUSED, 0xffff0000, 0x00020000 }, /* the breakpoint itself */

	{ EM_LOONGARCH, REFUSED, 0xfc000000, 0x20000000 }, /* ll, sc */
	{ EM_LOONGARCH, REFUSED, 0xffff0000, 0x38570000 }, /* sc.q, llacq, screl */
	{ EM_LOONGARCH, REFUSED, 0xfff00000, 0x38600000 }, /* amswap.w to ammin_db.d */
	{ EM_LOONGARCH, REFUSED, 0xfffe0000, 0x38700000 }, /* ammax_db.wu to ammin_db.du */
	{ EM_LOONGARCH, REFUSED, 0xfc000000, 0x48000000 }, /* bceqz, bcnez */
};

static enum verdict judge_word(uint16_t machine, uint32_t word)
{
	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
		if (rule->machine == machine && (word & rule->mask) == rule->bits)
			return rule->verdict;
	return ACCEPTED;
}

/* Ordinary functions begin with the compressed branches that RISC-V kernels once refused. */
static bool runs_on_older_riscv(void)
{
	static struct utsname system;

	if (!*system.release)
		uname(&system);
	return strncmp(system.machine, "riscv", 5) == 0 && strverscmp(system.release, "6.12") < 0;
}

static enum verdict judge(const struct elf *elf, uint64_t offset)
{
	struct span code = instruction_bytes(elf, offset);
	uint16_t machine = elf->machine == EM_PPC64 ? EM_PPC : elf->machine;
	unsigned alignment = 4;

	switch (machine) {
	case EM_386:
	case EM_X86_64:
		return x86_judge(code, machine == EM_X86_64);
	case EM_LOONGARCH: /* its kernel judges the second instruction too */
		if (judge_word(machine, span_u32(code, 4)) != ACCEPTED)
			return REFUSED;
		break;
	case EM_RISCV:
	case EM_S390:
		alignment = 2;
		break;
	case EM_AARCH64:
	case EM_ARM:
	case EM_PPC:
		break;
	default:
		return ACCEPTED;
	}
	return offset & (alignment - 1) ? MISALIGNED : judge_word(machine, span_u32(code, 0));
}

const char *instruction_hazard(const struct elf *elf, uint64_t offset)
{
	switch (judge(elf, offset)) {
	case REFUSED:
		return "the kernel refuses its first instruction";
	case REFUSED_BY_SOME:
		if (elf->machine == EM_RISCV && !runs_on_older_riscv())
			return NULL;
		return "some kernels refuse its first instruction";
	case MISEXECUTED:
		return "the kernel would run its first instruction wrongly";
	case REPEATED:
		return "its first instruction repeats, and each round would be a hit";
	case MISALIGNED:
		return "its first instruction is not aligned";
	default:
		return NULL;
	}
}

struct span instruction_bytes(const struct elf *elf, uint64_t offset)
{
	struct span code = span_from(elf->file, offset);

	if (elf->machine == EM_AARCH64 || (elf->machine == EM_ARM && elf->flags & EF_ARM_BE8))
		code.big_endian = false;
	return code;
}
