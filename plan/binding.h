/*
 * Makes a fetch list for each site, where they differ: at USDT markers, at inlined copies, for all
 * that name a variable, and for argN where DWARF has it elsewhere than the ABI. A value that no
 * site can read is an error. One that only some can read is left out of the others, with a warning.
 */
#ifndef PLAN_BINDING_H
#define PLAN_BINDING_H

#include "plan/arguments.h"
#include "plan/plan.h"

/* Whether the points of one spec need a list for each site, because of a variable or a marker. */
bool binding_is_needed(const struct points *points);

/*
 * Gives a list to each of one spec's points and instruction sites that is not skipped. `word_count`
 * is the highest N of argN. Returns NULL or a whole message.
 */
const char *binding_make(struct plan *plan, const struct points *points,
			 struct argument_rules rules, unsigned word_count,
			 bool *follows_narrow_stack_slot);

#endif
