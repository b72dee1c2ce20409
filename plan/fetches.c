#include "plan/fetches.h"

#include "plan/argn.h"
#include "plan/arguments.h"
#include "plan/binding.h"
#include "plan/skipped.h"
#include "plan/validity.h"

/* Returns a bit for the convention of each point that gets probes. */
static unsigned conventions_in_use(const struct points *points, bool force)
{
	unsigned conventions = 0;

	for (size_t i = 0; i < points->count; i++)
		if (!is_skipped(&points->items[i], force))
			conventions |= 1U << points->items[i].convention;
	return conventions;
}

/* Where argN means nothing for some points, those are skipped. If for all, argN is the error. */
static void mark_unknown_conventions(const struct points *points, bool force)
{
	const struct abi *abi = abi_of(&points->items->target->elf);
	unsigned known = 0;

	for (enum convention convention = 0; convention < CONVENTION_COUNT; convention++)
		if (abi_argument_places(abi, convention).registers)
			known |= 1U << convention;
	if (!(conventions_in_use(points, force) & known))
		return;
	for (struct point *point = points->items; point < points->items + points->count; point++) {
		if (known >> point->convention & 1 || point->kind == POINT_INSN_SITES ||
		    is_skipped(point, force))
			continue;
		point->state = STATE_NO_CONVENTION;
		point->hazard = UNKNOWN_CONVENTION;
	}
}

/* A return is fetched alike in every convention: arguments_place() refuses what would differ. */
static const char *place_by_convention(struct plan *plan, const struct points *points,
				       struct argument_rules rules, bool *follows_narrow_stack_slot)
{
	unsigned conventions = conventions_in_use(points, plan->query->force);
	struct fetch_list *on_entry[CONVENTION_COUNT] = { 0 }, *on_return = NULL;

	for (rules.convention = 0; rules.convention < CONVENTION_COUNT; rules.convention++) {
		struct placed_arguments placed = { 0 };

		if (!(conventions >> rules.convention & 1))
			continue;

		const char *err = arguments_place(&placed, &points->items->spec->args, &rules);

		on_entry[rules.convention] = plan_keep_fetches(plan, placed.on_entry);
		on_return = plan_keep_fetches(plan, placed.on_return);
		*follows_narrow_stack_slot |= placed.follows_narrow_stack_slot;
		if (err)
			return err;
	}
	for (struct point *point = points->items; point < points->items + points->count; point++) {
		point->on_entry = on_entry[point->convention];
		point->on_return = on_return;
	}
	return NULL;
}

/* Checks the plan's lists from `first` on. A dry run may be for a kernel that knows more types. */
static const char *check_validity(const struct plan *plan, const struct point *point, size_t first)
{
	const struct query *query = plan->query;
	bool takes_strings = query_is_run(query) || query->force || !point->spec->args.count ||
			     !fetch_strings_can_panic();
	const char *err = NULL;

	for (size_t i = first; !err && i < plan->fetch_list_count; i++)
		err = validity_check(plan->fetch_lists[i], abi_of(&point->target->elf),
				     query_is_run(query), takes_strings);
	if (!err || !query->is_dry)
		return err;
	report_warning("a real run would be refused: %s", err);
	return NULL;
}

static const char *place(struct plan *plan, const struct points *points,
			 bool *follows_narrow_stack_slot)
{
	const struct probe_spec *spec = points->items->spec;
	bool is_run = query_is_run(plan->query), force = plan->query->force, is_irregular = false;
	struct argument_rules rules = { .wants_entry = spec->entry,
					.wants_return = spec->exit,
					.wants_result = (spec->entry || is_run) &&
							spec->side != SIDE_WITHIN,
					.side = spec->side,
					.is_run = is_run,
					.elf = &points->items->target->elf,
					.values = is_run ? &plan->values : NULL };
	struct argument_numbers numbers;

	argn_collect(&numbers, &spec->args, &rules);
	if (numbers.highest && !spec->follows_abi) {
		mark_unknown_conventions(points, force);
		is_irregular = argn_review(points, &numbers, force);
	}

	unsigned conventions = conventions_in_use(points, force);

	rules.has_other_conventions = conventions & (conventions - 1);
	if (is_irregular || binding_is_needed(points))
		return binding_make(plan, points, rules, numbers.highest,
				    follows_narrow_stack_slot);
	return place_by_convention(plan, points, rules, follows_narrow_stack_slot);
}

const char *fetches_place(struct plan *plan, const struct probe_spec *spec)
{
	struct points points = points_of_spec(&plan->points, spec);
	size_t first_list = plan->fetch_list_count;
	bool follows_narrow_stack_slot = false;

	if (!conventions_in_use(&points, plan->query->force))
		return NULL;

	const char *err = spec->args_error;

	if (err || (err = place(plan, &points, &follows_narrow_stack_slot)) ||
	    (err = plan_values_check_limit(&plan->values)))
		return err;
	if (follows_narrow_stack_slot)
		report_warning("%s: a 64-bit kernel reads 8 bytes for a pointer on a 32-bit stack, "
			       "so following it fails unless the next word is 0",
			       points.items->target->name);
	return check_validity(plan, points.items, first_list);
}
