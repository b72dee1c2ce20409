/* Linux has uprobes for it, and no more is known here. */
#include "arch/table.h"

static const struct abi abi = { .name = "mips", .kernels = "mips", .other_names = "" };

const struct arch arch_mips = { .machine = EM_MIPS, .abi = &abi };
