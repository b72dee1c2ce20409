/* The declared parameters and results of a function. */
#ifndef DWARF_SIGNATURE_H
#define DWARF_SIGNATURE_H

#include "dwarf/types.h"

/* The compiler of the unit that holds an entry. */
enum dwarf_compiler signature_compiler(const struct debug_entry *entry);

/* Whether that unit's producer has this text. Compilers list their release and flags there. */
bool signature_producer_has(const struct debug_entry *entry, const char *text);

#endif
