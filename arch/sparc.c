/* Linux has uprobes for it, and no more is known here. */
#include "arch/table.h"

static const struct abi abi = {
	.name = "sparc64", .kernels = "sparc64", .byte_order = ELFDATA2MSB, .other_names = ""
};

const struct arch arch_sparc64 = { .machine = EM_SPARCV9, .abi = &abi };
