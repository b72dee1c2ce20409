/* The declared parameters and results of a function. */
#ifndef DWARF_SIGNATURE_H
#define DWARF_SIGNATURE_H

#include "dwarf/types.h"

/* Reads the next parameter below a function's entry, with all it inherits. Go's results come too.
 */
bool signature_next(struct debug_entry *walk, struct debug_entry *parameter);

/* Of the unit that holds an entry. */
enum dwarf_compiler signature_compiler(const struct debug_entry *entry);

#endif
