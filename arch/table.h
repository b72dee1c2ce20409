/* The architectures that arch.c chooses from, and what their files share. */
#ifndef ARCH_TABLE_H
#define ARCH_TABLE_H

#include "arch/arch.h"
#include "arch/registers.h"

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm, arch_ppc64_elfv1, arch_ppc64,
	arch_ppc, arch_s390x, arch_riscv64, arch_loongarch;

/* "r0" to "r31": the `register_names` of most architectures. */
extern const char *const numbered_registers[REGISTER_COUNT];

/* The meaning of the first rule that fits. The last rule has the mask 0, and so fits all. */
unsigned rules_apply(const struct opcode_rule *rules, uint32_t word);

/* A search_start() that looks for the architecture's `link_register_read`. */
enum stack_use link_register_search(const struct elf *elf, uint64_t offset, uint64_t size,
				    bool has_unwind_entry);

#endif
