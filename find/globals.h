/* Data that has a symbol: which object a name means, and which copy of it a process uses. */
#ifndef FIND_GLOBALS_H
#define FIND_GLOBALS_H

#include "dwarf/dwarf.h"
#include "find/functions.h"

/* Both fail with the cause alone, a literal. */

/* The symbol that the assembler meant by this name, in the instruction at address `user`. */
const char *globals_find(struct function_set *set, const struct target *target, const char *name,
			 uint64_t user, uint64_t *address);

/*
 * A program, or an earlier library, may have its own copy of a variable that a library exports. If
 * the place is in such a variable, this makes it go through the library's GOT, as its code does.
 */
const char *globals_redirect(struct function_set *set, const struct target *target,
			     struct dwarf_place *place);

void globals_free(struct function_set *set);

#endif
