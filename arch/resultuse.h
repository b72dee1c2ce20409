/* What code does with the result's register. See `reads_result` and `sets_result` in arch.h. */
#ifndef ARCH_RESULTUSE_H
#define ARCH_RESULTUSE_H

#include "elfparse.h"

bool x86_reads_result(const struct elf *elf, struct span code);
bool arm64_reads_result(const struct elf *elf, struct span code);

bool x86_sets_result(const struct elf *elf, struct span code);
bool arm64_sets_result(const struct elf *elf, struct span code);

#endif
