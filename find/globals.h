/* Finds global variables: which object a symbol's name means, and which copy a process uses. */
#ifndef FIND_GLOBALS_H
#define FIND_GLOBALS_H

#include "find/debuginfo.h"

/* Borrows both arguments. Each index is made by the first question that needs it. */
struct globals *globals_open(const struct target *target, struct debuginfo *debuginfo);
void globals_close(struct globals *globals);

/*
 * Evaluates a path that starts with the symbol of a variable, for the code at address `user`: by
 * its DWARF, or else as a value that `is_untyped`. Fails as dwarf_value() does.
 */
const char *globals_value(struct globals *globals, struct strview path, uint64_t user,
			  struct dwarf_value *value);

/* The next two functions fail with the cause alone, which is a literal. */

/* Finds the symbol that the assembler meant by this name, in the instruction at address `user`. */
const char *globals_find(struct globals *globals, const char *name, uint64_t user,
			 uint64_t *address);

/*
 * A program, or an earlier library, may have its own copy of a variable that a library exports. If
 * the place is in such a variable, this makes it go through the library's GOT, as its code does.
 */
const char *globals_redirect(struct globals *globals, struct dwarf_place *place);

#endif
