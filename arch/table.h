/* The architectures of arch.c's table, and what their files share. */
#ifndef ARCH_TABLE_H
#define ARCH_TABLE_H

#include "arch/arch.h"

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm, arch_ppc64_elfv1, arch_ppc64,
	arch_ppc, arch_s390x, arch_riscv64, arch_loongarch, arch_mips, arch_sparc64;

/*
 * The kernel puts a breakpoint over the instruction, and on each hit either emulates it or
 * single-steps a copy. What it refuses never fires, and what it mistakes corrupts the program.
 * Each judge() follows arch_uprobe_analyze_insn() of Linux 6.1 and 6.12, less the privileged
 * instructions.
 */
struct opcode_rule {
	uint32_t verdict, mask, bits;
};

/* The first rule that fits the first four bytes decides. The last rule is zeros, and accepts. */
static inline enum verdict opcode_verdict(const struct opcode_rule *rules, struct span code)
{
	uint32_t word = span_u32(code, 0);

	while ((word & rules->mask) != rules->bits)
		rules++;
	return rules->verdict;
}

/* How a function shows that it wants its return address: it copies the link register early on. */
struct link_register_read {
	uint32_t mask, bits;
	unsigned reach;     /* how far into a function it is sought */
	unsigned step;      /* the length of an instruction, or of the shortest kind */
	uint32_t long_bits; /* if not 0: an instruction with all of these set is twice as long */
};

enum stack_use link_register_search(const struct link_register_read *read, struct span code,
				    uint64_t size);

#endif
