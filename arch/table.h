/* The architectures of arch.c's table, and what their files share. */
#ifndef ARCH_TABLE_H
#define ARCH_TABLE_H

#include "arch/arch.h"

/*
 * Each fills in what differs from zeros. As constants they would be larger, being mostly empty.
 * Unless they are set, `kernels` is the ABI's name and `register_count` is REGISTER_COUNT.
 */
typedef void arch_describer(struct arch *arch, struct abi *abi);

arch_describer describe_x86_64, describe_i386, describe_arm64, describe_arm, describe_ppc64_elfv1,
	describe_ppc64, describe_ppc, describe_s390x, describe_riscv64, describe_loongarch,
	describe_mips, describe_sparc64;

/*
 * The kernel puts a breakpoint over the instruction, and on each hit either emulates it or
 * single-steps a copy. What it refuses never fires, and what it mistakes corrupts the program.
 * Each table of rules, and each judge(), follows arch_uprobe_analyze_insn() of Linux 6.1 and 6.12,
 * less the privileged instructions.
 */
struct opcode_rule {
	uint8_t verdict;
	uint32_t mask, bits;
} __attribute__((packed));

/* The first rule that fits the first four bytes decides. The last rule is zeros, and accepts. */
static inline enum verdict opcode_verdict(const struct opcode_rule *rules, struct span code)
{
	uint32_t word = span_u32(code, 0);

	while ((word & rules->mask) != rules->bits)
		rules++;
	return rules->verdict;
}

/* The file's bytes from `offset` on, in the byte order of its instructions. */
struct span arch_code_at(const struct elf *elf, uint64_t offset);

/* A search_start() that looks for the architecture's `link_register_read`. */
enum stack_use link_register_search(const struct elf *elf, uint64_t offset, uint64_t size,
				    bool has_unwind_entry);

#endif
