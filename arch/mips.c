/* Linux has uprobes for it, and no more is known here. */
#include "arch/table.h"

void describe_mips(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){ .name = "mips", .kernels = "mips", .other_names = "" };
	*arch = (struct arch){ .machine = EM_MIPS };
}
