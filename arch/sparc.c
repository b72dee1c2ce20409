/* Linux has uprobes for it, and no more is known here. */
#include "arch/table.h"

void describe_sparc64(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){ .name = "sparc64",
			     .kernels = "sparc64",
			     .byte_order = ELFDATA2MSB,
			     .other_names = "" };
	*arch = (struct arch){ .machine = EM_SPARCV9 };
}
