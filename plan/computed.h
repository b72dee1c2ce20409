/* Numbers that the kernel cannot fetch as they are, and that a run works out from what it can. */
#ifndef PLAN_COMPUTED_H
#define PLAN_COMPUTED_H

#include "dwarf/dwarf.h"
#include "plan/plan.h"

/*
 * Only the instruction pointer tells where a file is loaded. So where the value uses an address in
 * the file as a number, this makes that the site's own `address`, plus the distance.
 */
void computed_rebase(struct dwarf_value *value, uint64_t address);

/* Whether the number takes arithmetic that the kernel lacks, whatever the fetch's type. */
bool computed_is(const struct dwarf_value *value, const struct dwarf_place *place);

/* Whether the fetch's type is a whole integer such as s32, or the default. */
bool computed_suits(const struct fetch *fetch);

/* Gives the fetch the type that reads a formula's input at that place, and nothing beside it. */
const char *computed_read_input(struct plan *plan, struct fetch *fetch,
				const struct dwarf_value *value, const struct dwarf_place *place);

/* The same for the first input, and gives the fetch a formula for the number in its old type. */
const char *computed_attach(struct plan *plan, struct fetch *fetch, const struct dwarf_value *value,
			    const struct dwarf_place *place);

#endif
