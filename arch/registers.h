/* Registers as DWARF numbers them, and as assemblers and the kernel name them. */
#ifndef ARCH_REGISTERS_H
#define ARCH_REGISTERS_H

#include "elfparse.h"
#include "support/strview.h"

enum { REGISTER_COUNT = 32 }; /* no architecture gives an integer register a higher number */

/* The kernel's name for the register with DWARF's `number`; empty if it has none. */
struct strview register_name(const struct elf *elf, uint64_t number);

/*
 * The number of the register that an assembler means by `name`, in any width; else REGISTER_COUNT.
 * Sets `is_second_byte` for x86's %ah and its like.
 */
unsigned register_number(const struct elf *elf, struct strview name, bool *is_second_byte);

/* Whether an assembler takes a bare number for a constant, and not for an address or a register. */
bool operand_has_bare_constants(const struct elf *elf);

/* False if the instruction at this file offset is surely not the nop of a USDT marker. */
bool marker_may_be_at(const struct elf *elf, uint64_t offset);

#endif
