/* Linux has uprobes for it, and no more is known here. */
#include "arch/table.h"

void describe_sparc64(struct arch *arch, struct abi *abi)
{
	abi->name = "sparc64";
	abi->byte_order = ELFDATA2MSB;

	arch->machine = EM_SPARCV9;
}
