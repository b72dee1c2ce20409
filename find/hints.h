/* Explains why a pattern selects nothing. Each cure that is offered has been tried. */
#ifndef FIND_HINTS_H
#define FIND_HINTS_H

#include "find/matches.h"

/* Returns a whole message, for matches that have nothing. `file` is the FILE operand. */
const char *hints_explain(struct matches *matches, const char *file);

#endif
