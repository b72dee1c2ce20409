/* A target's DWARF, from whichever file has it. It is opened by the first command that needs it. */
#ifndef FIND_DEBUGINFO_H
#define FIND_DEBUGINFO_H

#include "dwarf/dwarf.h"
#include "find/functions.h"

/* Sets `set->dwarf`; or gives the cause without the file's name, which lasts as long as the set. */
const char *debuginfo_open(struct function_set *set, const struct target *target);

/* Opens it, and finds the function that has this address. The cause may be shorter-lived. */
const char *debuginfo_site_at(struct function_set *set, const struct target *target,
			      uint64_t address, struct dwarf_site *site);

/* For a command that can do without DWARF: says, once for a file, why it has to. */
void debuginfo_warn(struct function_set *set, const struct target *target, const char *cause);

/* For such a command: opens it, and warns if it is there but cannot be opened. */
const char *debuginfo_open_if_any(struct function_set *set, const struct target *target);

void debuginfo_close(struct function_set *set);

#endif
