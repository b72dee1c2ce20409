#include "plan/computed.h"

#include <stdlib.h>

/* Returns the distance, or 0 if the place is no bare address. */
static uint64_t rebase(struct dwarf_place *place, uint64_t address)
{
	uint64_t distance = place->number - address;

	if (place->base != DWARF_ADDRESS || place->depth)
		return 0;
	place->number = address;
	return distance;
}

void computed_rebase(struct dwarf_value *value, uint64_t address)
{
	struct dwarf_computation *computation = &value->computation;
	struct formula *formula = &computation->formula;

	value->place.addend += rebase(&value->place, address);
	for (unsigned input = 0; input < computation->input_count; input++) {
		uint64_t distance = rebase(&computation->inputs[input], address);

		for (unsigned i = 0; i < formula->count; i++)
			if (formula->steps[i].op == FORMULA_INPUT &&
			    formula->steps[i].left == input)
				formula->steps[i].number += distance;
	}
}

bool computed_is(const struct dwarf_value *value, const struct dwarf_place *place)
{
	return value->computation.formula.count || place->addend;
}

bool computed_suits(const struct fetch *fetch)
{
	const struct fetch_type *type = &fetch->type;

	return !type->name.start ||
	       wordlist_has("u8 u16 u32 u64 s8 s16 s32 s64 x8 x16 x32 x64", type->name);
}

/* The letter says how a run shows the number. */
static char letter_of(const struct fetch *fetch)
{
	if (!fetch->type.name.start)
		return 'x';
	return *fetch->type.name.start;
}

const char *computed_read_input(struct plan *plan, struct fetch *fetch,
				const struct dwarf_value *value, const struct dwarf_place *place)
{
	unsigned size = !place->depth ? 8 : place->size ? place->size : (unsigned)value->size;

	if (!size || size > 8 || size & (size - 1))
		return "the kernel has no type of its size";
	fetch->type.name =
		strview_of(plan_keep(plan, xasprintf("%c%u", letter_of(fetch), 8 * size)));
	return NULL;
}

const char *computed_attach(struct plan *plan, struct fetch *fetch, const struct dwarf_value *value,
			    const struct dwarf_place *place)
{
	const char *type = fetch->type.name.start;
	struct formula formula = value->computation.formula;

	if (!computed_suits(fetch))
		return "computed here, so it takes only a type such as s32 or x64";
	if (!formula.count)
		formula_add(&formula, (struct formula_step){ place->addend, .op = FORMULA_INPUT });

	uint8_t step = formula_shift(&formula, (uint8_t)(formula.count - 1), -value->bit_shift);

	step = formula_narrow(&formula, step,
			      value->bit_count ? value->bit_count : 8 * (unsigned)value->size,
			      value->kind == DWARF_SIGNED);
	if (type)
		formula_narrow(&formula, step, (unsigned)strtoul(type + 1, NULL, 10), *type == 's');
	if (formula.is_too_long)
		return "computed here in more than 64 steps";
	fetch->formula = plan_keep_copy(plan, &formula, sizeof(formula));
	return computed_read_input(plan, fetch, value, place);
}
