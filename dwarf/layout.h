/* A type as the scalars that it is made of. */
#ifndef DWARF_LAYOUT_H
#define DWARF_LAYOUT_H

#include "dwarf/types.h"

/* Of the type of a parameter, a variable or a function. It lasts until dwarf_close(). */
const struct type_layout *layout_of(const struct debug_entry *typed, enum dwarf_compiler compiler);

#endif
