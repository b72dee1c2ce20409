/* Signs that code in a file could trip over a return probe on any of its functions. */
#ifndef PLAN_SIGNS_H
#define PLAN_SIGNS_H

#include "find/modules.h"

/* Both give NULL, or a literal that can follow "the file". */

/* What is known to kill programs: enough for a warning. */
const char *signs_of_harm(const struct target *target);

/* Also what only might, and what the other modules of the list do, with its libraries. */
const char *signs_of_risk(struct module *first, struct module *own);

#endif
