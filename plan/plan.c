#include "plan/plan.h"

#include <stdlib.h>

#include "find/symbolnames.h"
#include "plan/binding.h"
#include "plan/icf.h"
#include "plan/numbering.h"
#include "plan/results.h"
#include "plan/retprobe.h"
#include "plan/safety.h"
#include "plan/sites.h"
#include "plan/skipped.h"
#include "plan/validity.h"
#include "support/report.h"

/* Only -f selects one. */
static void mark_bare_addresses(struct points *points)
{
	for (struct point *point = points->items; point < points->items + points->count; point++) {
		if (point->kind != POINT_ADDRESS || point->state != STATE_OK)
			continue;
		point->state = STATE_BARE_ADDRESS;
		point->hazard =
			"no known function or instruction starts there, so it may lie inside an instruction";
	}
}

/* A bit for the convention of each point that gets probes. */
static unsigned conventions_in_use(const struct points *points, const struct plan_request *request)
{
	unsigned conventions = 0;

	for (size_t i = 0; i < points->count; i++)
		if (!is_skipped(&points->items[i], request->force))
			conventions |= 1U << points->items[i].convention;
	return conventions;
}

/* Where argN means nothing for some points, those are skipped. If for all, argN is the error. */
static void mark_unknown_conventions(struct points *points, const struct target *target,
				     const struct plan_request *request)
{
	unsigned known = 0;

	for (enum convention convention = 0; convention < CONVENTION_COUNT; convention++)
		if (abi_argument_places(abi_of(&target->elf), convention).registers)
			known |= 1U << convention;
	if (!(conventions_in_use(points, request) & known))
		return;
	for (struct point *point = points->items; point < points->items + points->count; point++) {
		if (known >> point->convention & 1 || point->kind == POINT_INSN_SITES ||
		    is_skipped(point, request->force))
			continue;
		point->state = STATE_NO_CONVENTION;
		point->hazard = UNKNOWN_CONVENTION;
	}
}

/* A dry run may print lines for a kernel that knows more than we do. */
static const char *check_validity(const struct plan *plan, const struct abi *abi,
				  const struct plan_request *request)
{
	bool takes_strings = request->is_run || request->force || !request->typed.count ||
			     !fetch_strings_can_panic();
	const char *err = NULL;

	for (size_t i = 0; !err && i < CONVENTION_COUNT; i++)
		if (!(err = validity_check(&plan->arguments[i].on_entry, abi, takes_strings)))
			err = validity_check(&plan->arguments[i].on_return, abi, takes_strings);
	for (size_t i = 0; !err && i < plan->fetch_lists.capacity; i++)
		if (plan->fetch_lists.slots[i].item)
			err = validity_check(plan->fetch_lists.slots[i].item, abi, takes_strings);
	if (!err || !request->is_dry)
		return err;
	report_warning("a real run would be refused: %s", err);
	return NULL;
}

static const char *place_arguments(struct plan *plan, const struct target *target,
				   const struct plan_request *request)
{
	unsigned conventions = conventions_in_use(&plan->points, request);
	struct argument_rules rules = { .wants_entry = request->wants_entry,
					.wants_return = request->wants_return,
					.wants_result = request->wants_entry || request->is_run,
					.is_run = request->is_run,
					.elf = &target->elf };
	const struct fetch_list *typed = &request->typed;
	const char *err = NULL;
	bool follows_narrow_stack_slot = false, is_irregular = false;
	struct argument_numbers numbers;

	if (!conventions)
		return NULL;
	if (request->mistake)
		return request->mistake;
	numbering_collect(&numbers, typed, &rules);
	if (numbers.highest) {
		mark_unknown_conventions(&plan->points, target, request);
		conventions = conventions_in_use(&plan->points, request);
		is_irregular = numbering_review(plan, &numbers, request->force);
	}
	rules.has_other_conventions = conventions & (conventions - 1);
	if (conventions && (is_irregular || binding_is_needed(plan, typed))) {
		err = binding_make(plan, typed, &rules, request, numbers.highest);
		conventions = rules.convention = 0;
	}
	for (; !err && rules.convention < CONVENTION_COUNT; rules.convention++) {
		struct placed_arguments *placed = &plan->arguments[rules.convention];

		if (conventions >> rules.convention & 1)
			err = arguments_place(placed, typed, &rules);
		follows_narrow_stack_slot |= placed->follows_narrow_stack_slot;
	}
	if (err)
		return err;
	if (follows_narrow_stack_slot)
		report_warning("%s: a 64-bit kernel reads 8 bytes for a pointer on a 32-bit stack, "
			       "so following it fails unless the next word is 0",
			       target->name);
	return check_validity(plan, abi_of(&target->elf), request);
}

/* Whether a run shows or uses a return value that the user gave no type. */
static bool shows_untyped_result(const struct plan *plan, const struct plan_request *request)
{
	if (!request->is_run || !request->shows_values)
		return false;
	for (size_t i = 0; i < CONVENTION_COUNT; i++) {
		const struct fetch_list *list = &plan->arguments[i].on_return;

		for (size_t k = 0; k < list->count; k++)
			if (list->items[k].base == FETCH_RETVAL && !list->items[k].depth &&
			    !list->items[k].type.name.start)
				return true;
	}
	return false;
}

static void drop_skipped(struct points *points, const struct plan_request *request)
{
	struct point *kept = points->items, *end = kept + points->count;

	for (const struct point *point = points->items; point < end; point++)
		if (is_skipped(point, request->force))
			points->count--;
		else
			*kept++ = *point;
}

/* Weak, local and underscored names are aliases, which nobody would count apart. */
static bool is_other_function(const struct function *other, const struct function *function)
{
	return strcmp(other->symbol, function->symbol) != 0 && other->binding == STB_GLOBAL &&
	       *other->symbol != '_';
}

/* glibc's memcpy and memmove are one piece of code, whichever of them was asked for. */
static void warn_of_shared_implementations(const struct point *points, size_t count)
{
	const struct target *target = points->target;
	struct function_set all = { 0 };

	for (size_t index = 0; index < count; index++) {
		const struct function *function = points[index].label;
		struct name_list others = { 0 };

		if (!function->is_implementation ||
		    (!all.count && functions_indirect(&all, target)))
			continue;
		for (size_t i = functions_first_at(&all, function->offset);
		     i < all.count && all.items[i].offset == function->offset; i++)
			if (is_other_function(&all.items[i], function))
				name_list_add(&others, "%s", all.items[i].name);

		AUTOFREE char *names = name_list_take(&others);

		if (names)
			report_warning(
				"%s shares its implementation with %s, whose calls count too",
				function->name, names);
	}
	functions_free(&all);
}

static void warn_of_forced(struct plan *plan, const struct plan_request *request)
{
	for (size_t i = 0; i < plan->points.count; i++)
		plan->forced_count += plan->points.items[i].state != STATE_OK &&
				      plan->points.items[i].state != STATE_MISCOUNT;
	if (request->wants_entry && request->wants_return)
		plan->forced_count *= 2;
	if (plan->forced_count)
		report_warning(
			"%s: -f forced %zu unsafe probe%s, which may harm any process that maps it%s",
			request->name, plan->forced_count, plan->forced_count == 1 ? "" : "s",
			report_level == REPORT_VERBOSE ? "" : "; -v says why");
}

static void report_doubt(struct name_list *names, const char *doubt)
{
	AUTOFREE char *text = name_list_take(names);

	if (doubt)
		report_warning("%s: may miss hits: %s", text, doubt);
}

/* One message for each run of points with the same doubt. */
static void warn_of_doubts(const struct points *points)
{
	const struct point *end = points->items + points->count;
	struct name_list names = { 0 };
	const char *doubt = NULL;

	for (const struct point *point = points->items; point < end; point++) {
		const struct point_insn_site *member = point->insn_sites;

		while (member && !member->insn_site->doubt)
			member = member->next;
		if (!member)
			continue;
		if (member->insn_site->doubt != doubt)
			report_doubt(&names, doubt);
		name_list_add(&names, "%s", point->label->name);
		doubt = member->insn_site->doubt;
	}
	report_doubt(&names, doubt);
}

/* The points are still by file, and its functions by offset. */
static void warn_of_each_file(const struct plan *plan, const struct plan_request *request)
{
	const struct point *end = plan->points.items + plan->points.count;

	for (const struct point *first = plan->points.items, *next; first < end; first = next) {
		for (next = first; next < end && next->target == first->target;)
			next++;

		size_t count = (size_t)(next - first);

		while (count && first[count - 1].kind == POINT_INSN_SITES)
			count--;
		if (!count)
			continue;
		warn_of_shared_implementations(first, count);
		icf_warn(first, count);
		if (!request->is_run)
			retprobe_warn_of_added(first, count, request);
	}
}

const char *plan_make(struct plan *plan, struct matched_file *files, size_t count,
		      const struct plan_request *request)
{
	plan->files = xcalloc(count, sizeof(*plan->files));
	for (struct matched_file *file = files; file < files + count; file++) {
		if (abi_of(&file->target.elf) != abi_of(&files->target.elf))
			return failure(
				"%s: is for another architecture than %s; probe them in two commands",
				file->target.whole_path, files->target.whole_path);
		safety_assess(&file->target, &file->set);
		plan_file_open(&plan->files[plan->file_count++], file);
	}
	points_make(&plan->points, plan->files, count, request->force);
	mark_bare_addresses(&plan->points);
	retprobe_decide(plan, request);

	const char *err = place_arguments(plan, &files->target, request);

	if (err)
		return err;
	if (shows_untyped_result(plan, request))
		results_describe(&plan->points);
	skipped_report(&plan->points, request->force);
	for (size_t i = 0; i < count; i++)
		skipped_warn_of_old_versions(&files[i].set);
	drop_skipped(&plan->points, request);
	if (!plan->points.count)
		return NULL;
	if (report_level != REPORT_QUIET)
		warn_of_each_file(plan, request);
	if (request->wants_entry)
		warn_of_doubts(&plan->points);
	points_sort(&plan->points);
	err = sites_make(plan, request);
	if (!err)
		warn_of_forced(plan, request);
	return err;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->file_count; i++)
		plan_file_close(&plan->files[i]);
	free(plan->files);
	points_free(&plan->points);
	free(plan->sites);
	free(plan->events);
	free(plan->call_sites);
	free(plan->bound_values.items);
	for (size_t i = 0; i < plan->probed_count; i++)
		free(plan->probed[i].path);
	free(plan->probed);
	for (size_t i = 0; i < CONVENTION_COUNT; i++)
		arguments_free(&plan->arguments[i]);
	for (size_t i = 0; i < plan->fetch_lists.capacity; i++) {
		struct fetch_list *list = plan->fetch_lists.slots[i].item;

		if (list)
			free(list->items);
	}
	number_table_free_items(&plan->fetch_lists);
	exits_free(&plan->exits);
	pool_free(&plan->strings);
}

const char *plan_keep(struct plan *plan, char *text)
{

	return pool_take(&plan->strings, text);
}

struct probe site_probe(const struct site *site, const char *group, const char *event)
{
	return (struct probe){ .is_return = site->is_return,
			       .group = group,
			       .event = event,
			       .location = site->location,
			       .fetches = site->fetches };
}
