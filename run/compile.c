#include "run/compile.h"

#include <stdlib.h>

#include "kernel/hist_trigger.h"
#include "plan/events.h"
#include "plan/load_address.h"
#include "plan/runtime_sites.h"
#include "run/cheap_sites.h"
#include "run/run_events.h"
#include "run/sink.h"
#include "support/report.h"

/* We could not parse this argument. It is sent even if unused, so that the kernel says why. */
static bool is_dubious(const struct fetch *fetch)
{
	return fetch->unclosed || fetch->trailer.length ||
	       (fetch->form == FORM_KERNELS && fetch->base == FETCH_OTHER &&
		!strview_has_prefix(fetch->spelling, "@") &&
		!strview_has_prefix(fetch->spelling, "\\"));
}

static void review_unused_values(const struct values *values)
{
	struct name_list unused = { 0 };

	for (size_t i = 0; i < values->typed_count; i++) {
		struct named_value *value = &values->items[i];
		struct strview typed = value->fetch->typed;

		value->is_used |= is_dubious(value->fetch);
		if (!value->is_used && typed.start)
			name_list_add(&unused, "%.*s", (int)typed.length, typed.start);
	}

	AUTOFREE char *names = name_list_take(&unused);

	if (names)
		report_warning("%s: not fetched, since -c uses only what -k, -H, -w or --sum names",
			       names);
}

/* At a function's entry, the caller is in the first word of the stack or in a register. */
static bool are_all_entries(const struct points *points)
{
	for (size_t i = 0; i < points->count; i++)
		if (!point_is_entry(&points->items[i]) || points->items[i].insn_sites)
			return false;
	return true;
}

static bool needs_stack(const struct run_plan *run, const struct site *site)
{
	for (const struct point *point = site->point; site->role == ROLE_ENTRY && point;
	     point = site->insn_site ? NULL : point->twin)
		if (run_copies_stack_for(run, point))
			return true;
	return false;
}

/* Each piece takes a line for each entry, and the kernel's time is quadratic in the lines. */
static unsigned longest_stack_copy(const struct run_plan *run)
{
	enum { MOST_LINES = 20000 };
	size_t entries = 0;

	if (run->query->stack_bytes)
		return run->query->stack_bytes;
	for (size_t i = 0; i < run->plan->site_count; i++)
		entries += needs_stack(run, &run->plan->sites[i]);

	size_t size = MOST_LINES / (entries ? entries : 1) * STACK_PIECE_SIZE;

	return size > STACK_MAX_SIZE     ? STACK_MAX_SIZE
	       : size < STACK_USUAL_SIZE ? STACK_USUAL_SIZE
					 : (unsigned)size;
}

/* What a value that is used asks of the records. */
static const char *weigh_value(struct run_plan *run, const struct named_value *value)
{
	const struct points *points = &run->plan->points;

	if (value->form == FORM_RESULT && run->buffer)
		return failure("%s: only one value of a run can have retval as its length",
			       value->name);
	if (value->form == FORM_RESULT)
		run->buffer = value;
	if (value_is_frames(value) && !points->items->target->arch->unwind.names)
		return failure("%s: uprobe reads the stacks of x86-64, i386 and arm64 only",
			       value->name);
	if (value_is_frames(value))
		run->stack_sides |= 1U << value->side;
	if (value_is_frames(value) && run->stack_size <= sizeof(uint64_t))
		run->stack_size = value->form == FORM_CALLER && are_all_entries(points)
					  ? sizeof(uint64_t)
					  : longest_stack_copy(run);
	run->tunes_stacks = run->stack_size > STACK_USUAL_SIZE && !run->query->stack_bytes;
	if (run->stack_size > sizeof(uint64_t) || value_is_bytes(value))
		run->has_large_records = true;
	if (value->fetch && value->fetch->type.is_string && !run->query->force)
		run->bounds_strings = fetch_strings_can_panic();
	return NULL;
}

static void weigh_points(struct run_plan *run)
{
	const struct points *points = &run->plan->points;
	bool has_goroutines = false;

	run->follows_calls = run->needs & NEEDS_END;
	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		run->follows_calls |= point->loops;
		has_goroutines |= point_knows_goroutine(point);
	}
	run->tracks_threads =
		run->follows_calls || run->needs & NEEDS_PID || run->query->chosen.cgroup_count;
	run->makes_trees = run->needs & NEEDS_TREES && !run->query->has_spans;
	run->locates_files = run->stack_size || run->plan->callees.has_pointers;
	run->own_field_count = has_goroutines && run->needs & (NEEDS_PARENT | NEEDS_ERRORS)
				       ? OWN_FIELDS
			       : run->needs & NEEDS_COMM ? FIELD_COMM + 1
			       : run->follows_calls      ? FIELD_STACK + 1
							 : FIELD_SITE + 1;
}

/* What asks which thread or goroutine runs the point, or NULL. */
static const char *who_needs_thread(const struct run_plan *run, const struct point *point)
{
	const struct query *query = run->query;

	if (query->has_within && point->spec->side != SIDE_UNTIL)
		return "--within";
	if (query->is_tree && !query->has_spans && point->spec->side == SIDE_MAIN)
		return query->callee_depth ? "-G" : "--tree";
	if (query->has_spans && !run->key.count && point->spec->side != SIDE_WITHIN)
		return "a span without a key";
	return NULL;
}

/* Goroutines share threads, and move among them, so a thread cannot stand in for one. */
static const char *check_goroutines(const struct run_plan *run)
{
	const struct points *points = &run->plan->points;
	const struct point *first = NULL;

	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		const char *who = who_needs_thread(run, point);
		bool is_go = point->convention != CONVENTION_C;

		if (is_go && !point_knows_goroutine(point) &&
		    (who || (run->needs & NEEDS_ERRORS && point->spec->exit)))
			return failure(
				"%s: %s needs its goroutine, which is known only where Go passes "
				"arguments in registers; -N leaves a function out",
				point->label->name, who ? who : "syserr");
		if (who && first && is_go != (first->convention != CONVENTION_C))
			return failure(
				"%s and %s: only one is Go's, and %s cannot tell which goroutine "
				"runs the other",
				first->label->name, point->label->name, who);
		if (who && !first)
			first = point;
	}
	return NULL;
}

static bool is_in_a_name(const struct values *values, const char *text)
{
	for (size_t i = 0; i < values->count; i++)
		if (strstr(values->items[i].name, text))
			return true;
	return false;
}

static void choose_prefix(struct run_plan *run)
{
	unsigned number = 0;

	do
		snprintf(run->prefix, sizeof(run->prefix), "own%u_", number++);
	while (is_in_a_name(&run->values, run->prefix));
}

static const char *group_sites(struct run_plan *run, struct plan *plan)
{
	size_t entry_events = 0;
	const char *err;

	_Static_assert((int)EVENTS_CHEAPEST_SIZE <= (int)HIST_TRIGGER_MAX_KEYS,
		       "a key for each site");
	if (run->locates_files)
		load_address_add_sites(plan);
	if (run->needs & NEEDS_UNWINDS)
		runtime_sites_add_unwinds(plan);
	if (run->needs & NEEDS_ERRORS && (err = runtime_sites_add_syscalls(plan)))
		return err;
	if (run->needs & NEEDS_WAITS && (err = runtime_sites_add_schedules(plan)))
		return err;
	for (struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		/* Only records tell a call from a jump back to the first instruction. */
		site->is_counted = !run->needs && site->role == ROLE_ENTRY && !site->point->loops;
		site->copies_stack = needs_stack(run, site);
	}
	cheap_sites_choose(run, plan);
	/* The eprobe takes its pointers from one event. */
	events_for_run(plan, run->buffer ? UINT32_MAX : EVENTS_CHEAPEST_SIZE);
	for (size_t i = 0; run->buffer && i < plan->event_count; i++)
		entry_events +=
			value_fetch_in(run->buffer, plan->events[i].sites->fetches, PART_POINTER) &&
			plan->events[i].sites->role == ROLE_ENTRY;
	if (entry_events > 1)
		return failure(
			"%s: with retval as a length, all entries need values of the same names and types",
			run->buffer->name);
	/* Without an entry that has its pointer, the buffer is unknown. */
	if (!entry_events)
		run->buffer = NULL;
	return NULL;
}

const char *compile_run(struct run_plan *run, struct plan *plan, unsigned needs, const char *group)
{
	const char *err = NULL;

	/* The kernel cannot tell whether a hit is of a cgroup. */
	run->needs = needs | (run->query->chosen.cgroup_count ? NEEDS_EACH_HIT : 0);
	run->group = group;
	review_unused_values(&run->values);
	for (size_t i = 0; !err && i < run->values.count; i++)
		if (run->values.items[i].is_used)
			err = weigh_value(run, &run->values.items[i]);
	weigh_points(run);
	choose_prefix(run);
	/* To follow calls, a run needs a record of each hit that the kernel's filter would drop. */
	if (run->follows_calls && (run->filter.is_ours || run->query->is_tree))
		filter_keep_from_kernel(&run->filter);
	if (err || (err = check_goroutines(run)) || (err = group_sites(run, plan)))
		return err;
	faults_plan(&run->faults, plan, &run->values);
	return run_events_make(run);
}
