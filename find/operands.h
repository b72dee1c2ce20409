/* A marker's arguments, from the assembler's syntax: [SIZE[f]@]OPERAND, with spaces between. */
#ifndef FIND_OPERANDS_H
#define FIND_OPERANDS_H

#include "find/functions.h"
#include "find/globals.h"

/* The Nth, from 1; empty if the marker has fewer. */
struct strview operands_nth(const struct insn_site *marker, uint64_t number);

/* Fills in a zeroed value, as DWARF does for a variable. Fails with the cause alone. */
const char *operand_value(struct globals *globals, const struct target *target,
			  const struct insn_site *marker, struct strview operand,
			  struct dwarf_value *value);

#endif
