#include "run/run_events.h"

#include <stdlib.h>

#include "kernel/eprobe.h"
#include "kernel/hist_trigger.h"
#include "kernel/triggers.h"
#include "run/fields.h"
#include "run/syserr.h"
#include "support/report.h"

static const struct {
	const char *name;
	const char *group; /* NULL for the run's own */
} kinds[EVENT_KINDS] = {
	[EVENT_ENTRY] = { "run_entry", NULL },
	[EVENT_RETURN] = { "run_return", NULL },
	[EVENT_TAIL_CALL] = { "run_tail_call", NULL },
	[EVENT_STACK_COPY] = { "run_go_stack_copy", NULL },
	[EVENT_UNWIND] = { "run_unwind", NULL },
	[EVENT_SYSCALL] = { "run_go_syscall", NULL },
	[EVENT_SCHEDULE] = { "run_go_schedule", NULL },
	[EVENT_CALLEE_ENTRY] = { "run_callee_entry", NULL },
	[EVENT_CALLEE_RETURN] = { "run_callee_return", NULL },
	[EVENT_LOAD_ADDRESS] = { "run_load_address", NULL },
	[EVENT_REJECTED] = { "run_rejected", NULL },
	[EVENT_CHECK] = { EDGECHECK_EPROBE, NULL },
	[EVENT_STRING_FALLBACK] = { "run_string_fallback", NULL },
	[EVENT_STACK] = { "run_stack", NULL },
	[EVENT_SYNTH_TRIGGER] = { "run_synth_trigger", NULL },
	[EVENT_EPROBE] = { EPROBE_EVENT, NULL },
	[EVENT_EXEC] = { TRIGGERS_EXEC_EVENT, TRIGGERS_EXEC_GROUP },
	[EVENT_EXIT] = { "sched_process_exit", "sched" },
	[EVENT_CLONE] = { "task_newtask", "task" },
	[EVENT_FAILURE] = { SYSERR_EVENT, SYSERR_GROUP },
	[EVENT_ATTACH] = { "cgroup_attach_task", "cgroup" },
	[EVENT_SWITCH] = { "sched_switch", "sched" },
	/* Not sched_waking, which may come before the switch that it undoes. */
	[EVENT_WAKEUP] = { "sched_wakeup", "sched" },
};

bool run_events_is_primary(const char *name)
{
	for (unsigned kind = 0; kind <= EVENT_LOAD_ADDRESS; kind++)
		if (has_prefix(name, kinds[kind].name))
			return true;
	return false;
}

bool run_events_is_stack(const char *name)
{
	return has_prefix(name, kinds[EVENT_STACK].name);
}

/* The event lasts until the next is added. */
static struct run_event *add_event(struct run_plan *run, enum event_kind kind,
				   const struct event *planned)
{
	unsigned number = 1;

	for (size_t i = 0; i < run->event_count; i++)
		number += run->events[i].layout.kind == kind;

	struct run_event *event = array_add(&run->events, &run->event_count, sizeof(*event));

	snprintf(event->name, sizeof(event->name), number > 1 ? "%s_%u" : "%s", kinds[kind].name,
		 number);
	event->group = kinds[kind].group ? kinds[kind].group : run->group;
	event->planned = planned;
	event->layout.kind = kind;
	if (planned)
		fields_prepare(&event->layout, run, planned);
	return event;
}

static char *line_with(const struct run_event *event, const struct site *site,
		       const struct fetch_list *fields)
{
	struct probe probe = site_probe(site, event->group, event->name);

	probe.fetches = fields;
	return line_adding(&probe);
}

/* Returns the size of its strings' arrays, or 0 if the event can have or needs no fallback. */
static unsigned add_string_fallback(struct run_plan *run, const struct event *planned)
{
	struct run_event *event = add_event(run, EVENT_STRING_FALLBACK, planned);
	struct fetch_list fields;
	const char *cause = fields_of_site(&fields, &event->layout, run, planned->sites);

	for (size_t i = 0; !cause && i < fields.count; i++)
		if (line_body_length(&fields.items[i]) > TRACEFS_MAX_ARGUMENT_BODY)
			cause = "a fetch argument is too long";

	AUTOFREE char *line = cause ? NULL : line_with(event, planned->sites, &fields);

	if (line && strlen(line) > TRACEFS_MAX_LINE)
		cause = "the fetch arguments are too long";
	free(fields.items);
	if (!cause)
		return event->layout.fallback_size;
	run->event_count--;
	if (*cause)
		report_warning(
			"a hit with strings of 4,000 bytes or more may be lost, or show (fault): %s",
			cause);
	return 0;
}

static bool is_filtered_by_kernel_alone(const struct run_plan *run, enum site_role role)
{
	return run->filter.text && run->filter.role == role && !run->filter.is_ours;
}

/* Of several events on one instruction, the last enabled records first; so this goes backwards. */
static void add_with_auxiliaries(struct run_plan *run, const struct event *planned)
{
	enum site_role role = planned->sites->role;
	unsigned fallback_size =
		role <= ROLE_RETURN && !run->bounds_strings ? add_string_fallback(run, planned) : 0;

	add_event(run, (enum event_kind)role, planned)->layout.fallback_size = fallback_size;
	if (role == ROLE_RETURN && run->buffer &&
	    value_fetch_in(run->buffer, planned->sites->fetches, PART_DATA))
		add_event(run, EVENT_SYNTH_TRIGGER, planned);
	/* A return that is filtered out must end its call, or a later hit would pass for it. */
	if (site_is_after_call(planned->sites) && is_filtered_by_kernel_alone(run, ROLE_RETURN))
		add_event(run, EVENT_REJECTED, planned);
	if (role != ROLE_ENTRY)
		return;
	for (unsigned piece = planned->sites->copies_stack ? stack_pieces_for(run->stack_size) : 0;
	     piece--;)
		add_event(run, EVENT_STACK, planned)->layout.piece = piece;
	/* The return of an entry that is filtered out could end a call that longjmp() has left. */
	if (run->follows_calls && is_filtered_by_kernel_alone(run, ROLE_ENTRY) &&
	    !planned->sites->is_counted)
		add_event(run, EVENT_REJECTED, planned);
}

enum { ARRIVAL_TURN = 5, SPAN_END_TURN = 6, LAST_TURN = 9 };

/* What is enabled last records first. A call has returned before its caller does anything else. */
static unsigned turn_of(const struct site *site)
{
	static const unsigned turns[ROLE_COUNT] = {
		[ROLE_STACK_COPY] = 0,   [ROLE_RETURN] = 1,
		[ROLE_TAIL_CALL] = 2,    [ROLE_CALLEE_ENTRY] = 3,
		[ROLE_ENTRY] = 4,        [ROLE_UNWIND] = 7,
		[ROLE_SYSCALL] = 7,      [ROLE_SCHEDULE] = 7,
		[ROLE_LOAD_ADDRESS] = 8, [ROLE_CALLEE_RETURN] = LAST_TURN,
	};

	if (site_is_callee_arrival(site))
		return ARRIVAL_TURN;
	if (site_ends_spans(site))
		return SPAN_END_TURN;
	return site_is_after_call(site) ? LAST_TURN : turns[site->role];
}

static const char *make_lines(struct run_plan *run, struct run_event *event)
{
	event->lines = xcalloc(event->planned->site_count, sizeof(*event->lines));
	for (size_t i = 0; i < event->planned->site_count; i++) {
		const struct site *site = &event->planned->sites[i];
		struct fetch_list fields;
		const char *err = fields_of_site(&fields, &event->layout, run, site);

		if (!err)
			event->lines[i] = line_with(event, site, &fields);
		free(fields.items);
		if (err && site->role != ROLE_LOAD_ADDRESS)
			return err;
		if (err)
			report_detail(NO_LOAD_ADDRESS, site->target->name, err);
	}
	return NULL;
}

/* A filter selects calls, by their entry or by their return. A hit's other records go with it. */
static void make_filter(struct run_plan *run, struct run_event *event)
{
	enum event_kind kind = event->layout.kind;
	const char *users =
		event->planned->sites->role == run->filter.role && kind != EVENT_SYNTH_TRIGGER
			? run->filter.kernels_text
			: NULL;
	AUTOFREE char *own =
		kind == EVENT_STRING_FALLBACK ? fields_fallback_filter(&event->layout, run) : NULL;

	if (users && kind == EVENT_REJECTED)
		users = pool_take(&run->strings, xasprintf("!(%s)", users));
	event->filter = event->short_filter = users;
	/* Our own filter only saves room in the buffer, so it may be dropped. */
	if (own)
		event->filter = pool_take(&run->strings, users ? xasprintf("(%s)&&(%s)", users, own)
							       : xasprintf("(%s)", own));
}

/* For the caller to free; or NULL. The only entries that are conditional are Go's. */
static char *count_condition(const struct run_plan *run, const struct run_event *event)
{
	const struct go_check *check = &event->planned->sites->target->arch->go_check;
	const char *users = run->filter.kernels_text;
	unsigned field = event->layout.flags_field;

	if (!field)
		return users ? xstrdup(users) : NULL;

	char *condition = xasprintf("!(%s%u&%#x)", run->prefix, field, check->clear);
	AUTOFREE char *set = xasprintf("(%s%u&%#x)", run->prefix, field, check->set);
	AUTOFREE char *rest = xasprintf("(%s)", users ? users : "");

	if (check->set)
		text_extend(&condition, "&&", set);
	if (users)
		text_extend(&condition, "&&", rest);
	return condition;
}

static void make_count_trigger(struct run_plan *run, struct run_event *event)
{
	bool awaits_exec = run->query->command;

	/* No hist trigger with a string fallback: each fallback record would be taken for a hit. */
	if (!event->planned->sites->is_counted || event->layout.fallback_size ||
	    !hist_trigger_heeds_pids())
		return;

	AUTOFREE char *key = xasprintf("%s%u", run->prefix, FIELD_SITE);
	AUTOFREE char *condition = count_condition(run, event);

	event->count_trigger =
		pool_take(&run->strings, hist_trigger_text(key, condition, awaits_exec));
	if (awaits_exec)
		event->exec_trigger =
			pool_take(&run->strings, triggers_exec_text(run->group, event->name));
}

static struct run_event *add_check(struct run_plan *run)
{
	struct run_event *event = add_event(run, EVENT_CHECK, NULL);

	event->layout.field_count = EDGECHECK_RESULT_FIELDS;
	return event;
}

static void add_checks_of_buffer(struct run_plan *run)
{
	for (enum edge edge = 0; edge < EDGE_COUNT; edge++) {
		struct run_event *event = add_check(run);

		event->serves_buffer = true;
		event->filter = event->short_filter = EDGECHECK_BUFFER_FILTER;
		event->definition = pool_take(&run->strings,
					      edgecheck_buffer_line(run->group, event->name, edge));
	}
}

static void add_checks_of_sites(struct run_plan *run)
{
	check_events_make(&run->check_events, run->plan, &run->faults, run->group);
	if (!run->check_events.count)
		return;

	struct run_event *event = add_check(run);

	event->definition = pool_take(&run->strings, edgecheck_line(run->group, event->name));
}

static void add_eprobe(struct run_plan *run)
{
	struct run_event *entry = run->events;

	while (entry->layout.kind != EVENT_ENTRY ||
	       !entry->layout.field_of[run->buffer->fetch->value][PART_POINTER])
		entry++;

	const struct point *point = entry->planned->sites->point;
	struct eprobe eprobe = {
		.run = run->group,
		.entry = entry->name,
		.field_prefix = run->prefix,
		.pointer_field = entry->layout.field_of[run->buffer->fetch->value][PART_POINTER],
		.stack_field = FIELD_STACK,
		.changes_threads = point->convention != CONVENTION_C,
	};

	run->synthetic_line = pool_take(&run->strings, eprobe_synthetic_line(&eprobe));
	run->eprobe_line = pool_take(&run->strings, eprobe_line(&eprobe));
	entry->eprobe_trigger = pool_take(&run->strings, eprobe_entry_trigger(&eprobe));
	for (struct run_event *event = run->events; event < run->events + run->event_count;
	     event++) {
		const struct site *site = event->planned->sites;
		unsigned popped = site->is_uretprobe || site->call_site
					  ? point->target->arch->least_popped
					  : 0;

		if (event->layout.kind == EVENT_SYNTH_TRIGGER)
			event->eprobe_trigger =
				pool_take(&run->strings, eprobe_exit_trigger(&eprobe, popped));
	}
	add_event(run, EVENT_EPROBE, NULL)->serves_buffer = true;
	add_checks_of_buffer(run);
}

/* Go's failures have sites of their own; and this event puts every task on a slower path. */
static void add_failures(struct run_plan *run)
{
	const struct point *point = run->plan->points.items, *end = point + run->plan->points.count;

	while (point < end && !(point->convention == CONVENTION_C && point->spec->exit))
		point++;
	if (point == end)
		return;

	struct run_event *event = add_event(run, EVENT_FAILURE, NULL);

	event->filter = event->short_filter = SYSERR_FILTER;
}

const char *run_events_make(struct run_plan *run)
{
	const struct plan *plan = run->plan;

	for (unsigned turn = 0; turn <= LAST_TURN; turn++)
		for (size_t i = 0; i < plan->event_count; i++)
			if (turn_of(plan->events[i].sites) == turn)
				add_with_auxiliaries(run, &plan->events[i]);
	run->probe_event_count = run->event_count;
	for (size_t i = 0; i < run->probe_event_count; i++) {
		const char *err = make_lines(run, &run->events[i]);

		if (err)
			return err;
		make_filter(run, &run->events[i]);
		make_count_trigger(run, &run->events[i]);
	}
	if (run->buffer)
		add_eprobe(run);
	add_checks_of_sites(run);
	if (run->tracks_threads) {
		add_event(run, EVENT_EXIT, NULL);
		add_event(run, EVENT_CLONE, NULL);
	}
	if (run->needs & NEEDS_ERRORS)
		add_failures(run);
	if (run->needs & NEEDS_WAITS) {
		add_event(run, EVENT_SWITCH, NULL);
		add_event(run, EVENT_WAKEUP, NULL);
	}
	if (run->query->chosen.cgroup_count)
		add_event(run, EVENT_ATTACH, NULL);
	if (run->tracks_threads || run->query->command)
		add_event(run, EVENT_EXEC, NULL);
	return NULL;
}
