#include "plan/planner.h"

#include <stdlib.h>

#include "plan/fetches.h"
#include "plan/icf.h"
#include "plan/results.h"
#include "plan/retprobe.h"
#include "plan/safety.h"
#include "plan/sites.h"
#include "plan/skipped.h"
#include "plan/twins.h"

/* Only -f selects an address at which no instruction is known to start. */
static void mark_bare_addresses(const struct points *points)
{
	for (struct point *point = points->items; point < points->items + points->count; point++) {
		if (point->kind != POINT_ADDRESS || point->state != STATE_OK)
			continue;
		point->state = STATE_BARE_ADDRESS;
		point->hazard =
			"no known function or instruction starts there, so it may lie inside an instruction";
	}
}

static bool has_untyped_result(const struct fetch_list *on_return)
{
	for (size_t i = 0; on_return && i < on_return->count; i++)
		if (on_return->items[i].base == FETCH_RETVAL && !on_return->items[i].depth &&
		    !on_return->items[i].type.name.start)
			return true;
	return false;
}

/* A return value that the user gave no type is shown with the type that DWARF gives it. */
static void type_results(const struct plan *plan, const struct probe_spec *spec)
{
	struct points points = points_of_spec(&plan->points, spec);

	if (query_is_run(plan->query) && query_uses_values(plan->query) && points.count &&
	    !spec->follows_abi && has_untyped_result(points.items->on_return))
		results_describe(&points);
}

static void drop_skipped(struct plan *plan)
{
	struct points *points = &plan->points;
	size_t kept = 0;

	skipped_report(points, plan->query->force, query_is_run(plan->query));
	for (size_t i = 0; i < plan->file_count; i++)
		skipped_warn_of_old_versions(plan->files[i].set);
	for (size_t i = 0; i < points->count; i++)
		if (!is_skipped(&points->items[i], plan->query->force))
			points->items[kept++] = points->items[i];
	points->count = kept;
}

/* Tells what the probes on each file's functions will see besides their calls, or miss. */
static void warn_of_each_file(const struct plan *plan)
{
	const struct point *end = plan->points.items + plan->points.count;

	for (const struct point *first = plan->points.items, *next; first < end; first = next) {
		for (next = first; next < end && next->file == first->file;)
			next++;

		/* The points are not sorted yet, so the functions come first, by offset. */
		size_t count = (size_t)(next - first);

		while (count && first[count - 1].kind == POINT_INSN_SITES)
			count--;
		if (!count)
			continue;
		icf_warn_of_shared_ifuncs(first, count);
		icf_warn(first, count);
		if (!query_is_run(plan->query))
			retprobe_warn_of_added(first, count);
	}
}

static void report_doubt(struct name_list *names, const char *doubt)
{
	AUTOFREE char *text = name_list_take(names);

	if (doubt)
		report_warning("%s: may miss hits: %s", text, doubt);
}

/* Neighbouring points whose instruction sites may miss hits for one reason share a message. */
static void warn_of_doubts(const struct points *points)
{
	const struct point *end = points->items + points->count;
	struct name_list names = { 0 };
	const char *doubt = NULL;

	for (const struct point *point = points->items; point < end; point++) {
		const struct point_insn_site *member = point->insn_sites;

		while (member && !member->insn_site->doubt)
			member = member->next;
		if (!member || !point->spec->entry)
			continue;
		if (member->insn_site->doubt != doubt)
			report_doubt(&names, doubt);
		name_list_add(&names, "%s", point->label->name);
		doubt = member->insn_site->doubt;
	}
	report_doubt(&names, doubt);
}

/* Returns how many probes the spec has only because of -f. */
static size_t warn_of_forced(const struct plan *plan, const struct probe_spec *spec)
{
	struct points points = points_of_spec(&plan->points, spec);
	size_t count = 0;

	for (size_t i = 0; i < points.count; i++)
		if (points.items[i].state != STATE_OK && points.items[i].state != STATE_MISCOUNT)
			count += spec->entry && spec->exit ? 2 : 1;
	if (count)
		report_warning(
			"%s: -f forced %zu unsafe probe%s, which may harm any process that maps it%s",
			spec->file, count, count == 1 ? "" : "s",
			report_level == REPORT_VERBOSE ? "" : "; -v says why");
	return count;
}

/* Makes the points that get probes, each with its fetches and the way that its return is seen. */
static const char *make_points(struct plan *plan)
{
	const struct query *query = plan->query;

	for (size_t i = 0; i < plan->file_count; i++)
		safety_assess(plan->files[i].target, plan->files[i].set);
	points_make(&plan->points, plan->files, plan->file_count, query->force);
	mark_bare_addresses(&plan->points);
	retprobe_decide(plan);
	for (size_t i = 0; i < query->spec_count; i++) {
		const char *err = fetches_place(plan, &query->specs[i]);

		if (err)
			return err;
		type_results(plan, &query->specs[i]);
	}
	drop_skipped(plan);
	return NULL;
}

const char *plan_make(struct plan *plan, const struct query *query, struct matches *matches)
{
	*plan = (struct plan){ .query = query };

	const char *err = plan_files_open(&plan->files, &plan->file_count, query, matches);

	if (err || (err = make_points(plan)) || !plan->points.count)
		return err;
	if (query_is_run(query))
		plan_values_finish(&plan->values, &plan->points, plan->fetch_lists,
				   plan->fetch_list_count);
	if (report_level != REPORT_QUIET)
		warn_of_each_file(plan);
	warn_of_doubts(&plan->points);
	points_sort(&plan->points);
	for (size_t i = 0; i < plan->points.count; i++)
		plan->points.items[i].number = (uint32_t)i;
	if (query_is_run(query) && query->spec_count > 1 && (err = twins_link(&plan->points)))
		return err;
	err = sites_make(plan);
	for (size_t i = 0; !err && i < query->spec_count; i++)
		plan->forced_count += warn_of_forced(plan, &query->specs[i]);
	return err;
}
