/* Finds the instruction sites that DWARF knows: inlined copies of functions, and source lines. */
#ifndef FIND_INLINED_H
#define FIND_INLINED_H

#include "find/functions.h"

/*
 * Adds the copies of the set's functions, under whichever name DWARF has them, and of those that
 * match; with no matcher, all. A file without DWARF has none. Returns NULL or a whole message.
 */
const char *inlined_of_functions(struct function_set *set, const struct target *target,
				 struct matcher *matcher, bool demangle_names);

/*
 * Does the same by the pattern's `inlined` rule, and without DWARF if it must. The functions with
 * copies that are not taken go to `set->inlined`.
 */
void inlined_by_rule(struct function_set *set, const struct target *target,
		     struct matcher *matcher);

/* If the text is FILE.EXT:LINE, adds that line's sites to an empty set, or says why it has none. */
const char *inlined_of_line(struct function_set *set, const struct target *target,
			    const char *text);

#endif
