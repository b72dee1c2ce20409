/* Which function an address is in. */
#ifndef DWARF_FUNCTIONS_H
#define DWARF_FUNCTIONS_H

#include "dwarf/ranges.h"

/* The view of a site that stands for all the views of its address. */
#define LAST_VIEW UINT32_MAX

/* Reads the function at `address`, or an empty entry. Sets `is_folded` if several share it. */
void function_at(struct dwarf *dwarf, uint64_t address, struct debug_entry *function);

/* Fills in a site's scope and function from `scope`, which has been through entry_inherit(). */
void site_describe(struct dwarf_site *site, const struct debug_entry *scope);

#endif
