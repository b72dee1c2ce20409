/* Linux has uprobes for it, and no more is known here. */
#include "arch/table.h"

void describe_mips(struct arch *arch, struct abi *abi)
{
	abi->name = "mips";

	arch->machine = EM_MIPS;
}
