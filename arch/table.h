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

/* A search_start() that looks for the architecture's `link_register_read`. */
enum stack_use link_register_search(const struct elf *elf, uint64_t offset, uint64_t size,
				    bool has_unwind_entry);

#endif
