/* Signs in arm64 code that a function does more with its return address than return to it. */
#ifndef ARCH_ARM64STACK_H
#define ARCH_ARM64STACK_H

#include "arch/arch.h"

/* `code` is little-endian. A function whose `size` is 0 is taken to end at its first return. */
enum stack_use arm64_stack_search(const struct elf *elf, uint64_t offset, uint64_t size,
				  bool has_unwind_entry);

#endif
