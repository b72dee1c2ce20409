/*
 * Split DWARF. The program keeps a skeleton of each unit, with its addresses and its line table.
 * The entries are in a .dwo file or in a .dwp package, which is opened when a question needs them.
 */
#ifndef DWARF_SPLIT_H
#define DWARF_SPLIT_H

#include "dwarf/entry.h"

/* Replaces the top entry of a skeleton by that of its split unit. Refuses if that is not found. */
void split_enter(struct debug_entry *top);

/* Makes the type unit with that signature known, if `unit` is in a package that has one. */
void split_seek_type(const struct unit *unit, uint64_t signature);

/* Makes a part of every split unit that can be found, those of types too. */
void split_open_all(struct dwarf *dwarf);

/* Whether a part is of a file that was opened, but is of another build. */
bool split_is_stale(const struct debug_part *part);

#endif
