/* Parses a USDT marker's arguments, which are [SIZE[f]@]OPERAND in the assembler's syntax. */
#ifndef FIND_OPERANDS_H
#define FIND_OPERANDS_H

#include "find/functions.h"
#include "find/globals.h"

/* Returns the Nth operand, from 1; it is empty if the marker has fewer. */
struct strview operands_nth(const struct insn_site *marker, uint64_t number);

/* Fills in a zeroed value, as DWARF does for a variable. Fails with the cause alone. */
const char *operand_value(struct globals *globals, const struct target *target,
			  const struct insn_site *marker, struct strview operand,
			  struct dwarf_value *value);

#endif
