/* What the kernel makes of a breakpoint on an x86 instruction. */
#ifndef ARCH_X86_PROBEABLE_H
#define ARCH_X86_PROBEABLE_H

#include "arch/arch.h"

enum verdict x86_probeable(const struct elf *elf, struct span code, enum verdict verdict);
enum quirk x86_quirk_at(const struct elf *elf, struct span code);
bool x86_is_emulated(const struct elf *elf, struct span code);

#endif
