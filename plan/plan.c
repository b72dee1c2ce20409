#include "plan/plan.h"

#include <stdlib.h>

#include "kernel/identity.h"
#include "plan/safety.h"
#include "plan/skipped.h"
#include "support/report.h"

struct planner {
	struct plan *plan;
	const struct plan_request *request;
	struct planned by_convention[CONVENTION_COUNT]; /* argument lists, made on first use */
	size_t longest_arguments;
};

static int compare_for_numbering(const struct function *a, const struct function *b)
{
	int order = b->is_exact - a->is_exact;

	if (!order)
		order = function_compare_names(a, b);
	return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

static int by_number(const void *left, const void *right)
{
	const struct planned *a = left, *b = right;

	return compare_for_numbering(a->sort_key, b->sort_key);
}

static const struct fetch_list *keep_arguments(struct planner *planner,
					       const struct fetch_list *list)
{
	size_t length = line_fetches_length(list);

	if (length > planner->longest_arguments)
		planner->longest_arguments = length;
	return list;
}

static const char *translate_arguments(struct planner *planner, enum convention convention)
{
	const struct plan_request *request = planner->request;
	const struct target *target = planner->plan->target;
	struct planned *made = &planner->by_convention[convention];
	struct placed_arguments *placed = &planner->plan->arguments[convention];
	struct argument_rules rules = { request->wants_entry, request->wants_return, &target->elf,
					convention };
	struct fetch_list typed;

	if (made->entry_arguments || made->return_arguments)
		return NULL;

	const char *problem =
		arguments_parse(&typed, request->fetch_arguments, request->fetch_count);

	if (!problem)
		problem = arguments_place(placed, &typed, &rules);
	free(typed.items);
	if (problem)
		return problem;
	if (placed->follows_narrow_stack_slot)
		report_warning("%s: a 64-bit kernel reads 8 bytes for a pointer on a 32-bit stack, "
			       "so following it faults unless the next word is 0",
			       target->name);
	made->entry_arguments =
		request->wants_entry ? keep_arguments(planner, &placed->on_entry) : NULL;
	made->return_arguments =
		request->wants_return ? keep_arguments(planner, &placed->on_return) : NULL;
	return NULL;
}

static const char *plan_offset(struct planner *planner, const struct function *aliases,
			       size_t count)
{
	const struct function *best = NULL, *first = NULL, *end = aliases + count;
	struct plan *plan = planner->plan;

	for (const struct function *alias = aliases; alias < end; alias++) {
		if (alias->state != STATE_OK && !planner->request->force)
			continue;
		if (!best || function_is_better_known(alias, best))
			best = alias;
		if (!first || compare_for_numbering(alias, first) < 0)
			first = alias;
	}
	if (!best)
		return NULL;

	enum convention convention = go_table_convention(&plan->target->go, best->address);
	const char *problem = translate_arguments(planner, convention);
	struct planned probe = planner->by_convention[convention];

	probe.function = best;
	probe.sort_key = first;
	plan->probes[plan->count++] = probe;
	return problem;
}

/* glibc's memcpy and memmove are one piece of code, whichever of them was asked for. */
static void note_shared_implementations(const struct plan *plan)
{
	struct function_set all = { 0 };

	for (const struct planned *probe = plan->probes; probe < plan->probes + plan->count;
	     probe++) {
		const struct function *function = probe->function;

		if (!function->is_implementation ||
		    (!all.count && functions_indirect(&all, plan->target)))
			continue;
		for (size_t i = functions_first_at(&all, function->offset);
		     i < all.count && all.items[i].offset == function->offset; i++)
			if (strcmp(all.items[i].symbol, function->symbol) != 0 &&
			    (all.items[i].binding != STB_LOCAL || function->binding == STB_LOCAL))
				report_detail(
					"%s shares its implementation with %s, whose calls count too",
					function->name, all.items[i].name);
	}
	functions_free(&all);
}

/* The kernel has no quoting: white space (0xA0 too) ends a path, and # starts a comment. */
static const char *choose_path(struct plan *plan, size_t longest_arguments)
{
	const char *path = plan->target->found.path;
	size_t rest = LINE_MAX_FRAME + longest_arguments;

	if (strpbrk(path, " #\xa0") || has_control_characters(path) ||
	    rest + strlen(path) > TRACEFS_MAX_LINE)
		plan->path = identity_descriptor_path(&plan->target->file);
	else
		plan->path = format_text("%s", path);
	if (rest + strlen(plan->path) > TRACEFS_MAX_LINE)
		return "the fetch arguments make a line longer than the kernel's limit of 4094 bytes";
	return NULL;
}

const char *plan_make(struct plan *plan, const struct target *target, struct function_set *set,
		      const struct plan_request *request)
{
	struct planner planner = { .plan = plan, .request = request };
	const char *problem = NULL;

	*plan = (struct plan){ .target = target,
			       .probes = allocate(set->count, sizeof(struct planned)) };
	safety_assess(target, set, request->wants_return);
	for (size_t first = 0, count; !problem && first < set->count; first += count)
		problem = plan_offset(&planner, &set->items[first],
				      count = functions_alias_count(set, first));
	if (problem)
		return problem;
	skipped_report(set, request->force);
	if (report_level == REPORT_VERBOSE)
		note_shared_implementations(plan);
	if (plan->count && request->wants_return && safety_may_unwind(target))
		report_warning(
			"%s: uses C++ exceptions or Rust unwinding; unwinding through a return probe aborts the program",
			target->name);
	qsort(plan->probes, plan->count, sizeof(struct planned), by_number);
	return choose_path(plan, planner.longest_arguments);
}

void plan_free(struct plan *plan)
{
	free(plan->path);
	free(plan->probes);
	for (size_t i = 0; i < CONVENTION_COUNT; i++)
		arguments_free(&plan->arguments[i]);
}
