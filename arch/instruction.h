/* Can the kernel run this instruction with a breakpoint on it? Holds for Linux 6.1 and 6.12. */
#ifndef ARCH_INSTRUCTION_H
#define ARCH_INSTRUCTION_H

#include "elfparse.h"

/* NULL, or why the instruction at this file offset cannot take a probe; a literal. */
const char *instruction_hazard(const struct elf *elf, uint64_t offset);

/* The file from `offset` on, in the byte order of its instructions. */
struct span instruction_bytes(const struct elf *elf, uint64_t offset);

#endif
