/*
 * Fetches that differ from site to site: those of markers, of inlined copies, all that name a
 * variable, and argN where DWARF has it elsewhere than the ABI. A value that no site can read is an
 * error; one that only some can is left out of the others, with a warning.
 */
#ifndef PLAN_BINDING_H
#define PLAN_BINDING_H

#include "plan/plan.h"

/* Whether the sites need lists of their own, or else can share those of their conventions. */
bool binding_is_needed(const struct plan *plan, const struct fetch_list *typed);

/*
 * Gives a list to each point and instruction site that is not skipped. `word_count` is the highest
 * N of argN. Returns NULL or a whole message.
 */
const char *binding_make(struct plan *plan, const struct fetch_list *typed,
			 struct argument_rules *rules, const struct plan_request *request,
			 unsigned word_count);

#endif
