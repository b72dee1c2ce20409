/* Makes a fetch read at a stretch's probe what it would have read at its place. */
#ifndef PLAN_RESTATE_H
#define PLAN_RESTATE_H

#include "plan/plan.h"

/* False if that is no longer at hand, or not yet. */
bool restate_fetch(struct fetch *fetch, const struct target *target, const struct stretch *stretch);

/* Whether the register that the kernel calls so needs no restating. */
bool restate_keeps_register(const struct target *target, const struct stretch *stretch,
			    const char *name);

/* Whether the register with that DWARF number is at hand, if only in another. */
bool restate_has_copy(const struct stretch *stretch, unsigned number);

/*
 * Fetches such a copy of one of the unwinder's registers, for any site. The stack and instruction
 * pointers come as they are at the site, and an empty name gives 0.
 */
struct fetch restate_unwind_register(const struct site *site, struct strview name);

#endif
