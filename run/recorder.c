#include "run/recorder.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/eprobe.h"
#include "kernel/hist_trigger.h"
#include "kernel/removal.h"
#include "kernel/triggers.h"
#include "plan/events.h"
#include "run/signals.h"
#include "support/report.h"
#include "support/scratch.h"
#include "support/strview.h"

/* One of the plan's events, an auxiliary event of one, or one of the kernel's own. */
struct recorded_event {
	char name[TRACEFS_MAX_NAME + 1];
	const char *group;
	const struct event *planned; /* NULL for the kernel's own, and for the relay's */
	size_t field_count;
	bool is_added, is_enabled;
	struct hist_trigger trigger;
	struct event_layout layout;
};

static const char *const event_names[EVENT_KINDS] = {
	[EVENT_ENTRY] = "run_entry",           [EVENT_RETURN] = "run_return",
	[EVENT_TAIL_CALL] = "run_pass",        [EVENT_STACK_COPY] = "run_move",
	[EVENT_LOAD_ADDRESS] = "run_mark",     [EVENT_REJECTED] = "run_rejected",
	[EVENT_STRING_FALLBACK] = "run_spare", [EVENT_STACK] = "run_stack",
	[EVENT_SYNTH_TRIGGER] = "run_relay",   [EVENT_EPROBE] = EPROBE_EVENT,
	[EVENT_EXEC] = "sched_process_exec",   [EVENT_EXIT] = "sched_process_exit",
	[EVENT_CLONE] = "task_newtask",
};

bool recorder_is_planned(const char *event)
{
	for (unsigned kind = 0; kind <= EVENT_LOAD_ADDRESS; kind++)
		if (has_prefix(event, event_names[kind]))
			return true;
	return false;
}

static struct recorded_event *new_event(struct recorder *recorder, enum event_kind kind,
					const struct event *planned)
{
	struct recorded_event *event = recorder->events;
	unsigned number = 1;

	for (; event != recorder->events_end; event++)
		number += event->layout.kind == kind;
	recorder->events_end++;
	memset(event, 0, sizeof(*event));
	event->layout.kind = kind;
	event->planned = planned;
	if (planned)
		fields_prepare(&event->layout, &recorder->own_fields, planned);
	event->group = kind < EVENT_EXEC     ? recorder->instance->run.name
		       : kind == EVENT_CLONE ? "task"
					     : "sched";
	snprintf(event->name, sizeof(event->name), number > 1 ? "%s_%u" : "%s", event_names[kind],
		 number);
	return event;
}

static const char *write_control(const struct recorder *recorder,
				 const struct recorded_event *event, const char *file,
				 const char *text)
{
	return instance_set_event(recorder->instance, event->group, event->name, file, text);
}

/* An exit may serve other points too, and is harmless without its entry. */
static bool stands_for_point(const struct site *site)
{
	return site->role == ROLE_ENTRY || site->is_return;
}

/* The line is none of the user's writing, so the word under the kernel's caret is named instead. */
static const char *blame_word(const struct tracefs *tracefs, const struct site *site,
			      const struct probe *probe, const char *cause)
{
	const char *line = line_adding(probe);
	struct kernel_complaint complaint = tracefs_complaint(tracefs, NULL, line);
	struct strview culprit = strview_of(site->point->label->name);
	size_t spaces = 0;

	for (size_t i = 0; line[i] && i < complaint.column; i++)
		spaces += line[i] == ' ';
	if (spaces >= 2 && spaces - 2 < probe->fetches->count &&
	    probe->fetches->items[spaces - 2].typed.start)
		culprit = probe->fetches->items[spaces - 2].typed;

	const char *err = failure("%.*s: the kernel refused it: %s", (int)culprit.length,
				  culprit.start, complaint.reason ? complaint.reason : cause);

	free(complaint.reason);
	return err;
}

/* The caller frees the items of `fields` either way. */
static const char *make_probe(struct probe *probe, struct fetch_list *fields,
			      const struct recorder *recorder, struct recorded_event *event,
			      const struct site *site)
{
	*probe = site_probe(site, event->group, event->name);
	probe->fetches = fields;
	return fields_of_site(fields, &event->layout, &recorder->own_fields, site);
}

static const char *add_site(const struct recorder *recorder, struct recorded_event *event,
			    const struct site *site)
{
	const struct tracefs *tracefs = &recorder->instance->tracefs;
	struct fetch_list fields;
	struct probe probe;
	const char *err = make_probe(&probe, &fields, recorder, event, site);

	if (!err && (err = tracefs_command(tracefs, line_adding(&probe))))
		err = blame_word(tracefs, site, &probe, err);
	event->is_added |= !err;
	event->field_count = fields.count;
	free(fields.items);
	return err;
}

static const char *cannot_enable(const struct recorded_event *event, const char *cause)
{
	return failure("%s: cannot enable the event: %s", event->name, cause);
}

/* If one of its sites stands in the way, sets the refusal. */
static const char *enable(struct recorder *recorder, struct recorded_event *event)
{
	recorder->refusal = NULL;
	if (event->planned && !event->is_added)
		return NULL;

	const char *cause = write_control(recorder, event, "enable", "1");

	event->is_enabled = !cause;
	switch (errno) {
	case EINVAL:
		cause = "the kernel refuses a probe there";
		/* fall through */
	case 0:
	case TRACEFS_ENOTSUPP:
	case ENOEXEC:
	case EOPNOTSUPP:
	case EILSEQ:
		recorder->refusal = cause;
		return NULL;
	default:
		return cannot_enable(event, cause);
	}
}

static const char *add_sites(struct recorder *recorder, struct recorded_event *event, size_t first,
			     size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct site *site = &event->planned->sites[i];
		const char *err;

		if (signals_received())
			return SIGNALS_TOO_EARLY;
		progress_show("adding probes", recorder->done_count++, recorder->site_count);
		if (recorder->is_refused[(uint32_t)(site - recorder->plan->sites)] ||
		    !(err = add_site(recorder, event, site)))
			continue;
		if (site->role != ROLE_LOAD_ADDRESS)
			return err;
		/* Without it, some stacks are cut. */
		report_detail("%s: has no landmark: %s", site->target->name, err);
	}
	return NULL;
}

/* Without one of its bypasses, a site after a call could show a return that never was. */
static void leave_out_call_sites(struct recorder *recorder, const struct point *point)
{
	for (size_t i = 0; i < recorder->plan->site_count; i++)
		if (recorder->plan->sites[i].call_site && recorder->plan->sites[i].point == point)
			recorder->is_refused[i] = true;
}

static void leave_out(struct recorder *recorder, const struct site *site)
{
	const struct plan *plan = recorder->plan;
	uint32_t point = (uint32_t)(site->point - plan->points.items);
	const char *name = (const char *)recorder->hits->tallies[point].name.bytes;

	recorder->refusal_count++;
	for (size_t i = 0; i < plan->site_count; i++) {
		const struct site *other = &plan->sites[i];

		if (other == site || (other->point == site->point && stands_for_point(site) &&
				      stands_for_point(other)))
			recorder->is_refused[i] = true;
	}
	if (site->call_site)
		leave_out_call_sites(recorder, site->point);
	if (stands_for_point(site)) {
		report_error("%s: not traced: %s", name, recorder->refusal);
		recorder->refused_point_count++;
		return;
	}
	if (site->role != ROLE_LOAD_ADDRESS)
		report_error("%s: the kernel refuses a probe on its way out, so some calls may get "
			     "retval=? us=?",
			     name);
	if (site->fn_cfg)
		site->fn_cfg->unseen = recorder->refusal;
}

/*
 * One bad location keeps its whole event disabled, and the kernel does not say which; so halve.
 * It examines each instruction at once thanks to file_invite_breakpoints().
 */
static const char *find_refused(struct recorder *recorder, struct recorded_event *event,
				size_t first, size_t end)
{
	size_t middle = (first + end) / 2;
	const char *err;

	if ((err = recorder_remove(recorder)) || (err = add_sites(recorder, event, first, end)) ||
	    (err = enable(recorder, event)) || !recorder->refusal)
		return err;
	if (middle == first) {
		leave_out(recorder, &event->planned->sites[first]);
		return NULL;
	}
	err = find_refused(recorder, event, first, middle);
	return err ? err : find_refused(recorder, event, middle, end);
}

/* Finds the sites to blame, in this event and the later ones, and leaves nothing installed. */
static const char *drop_refused(struct recorder *recorder, struct recorded_event *first)
{
	size_t known = recorder->refusal_count;
	const char *refusal = recorder->refusal, *err;

	for (struct recorded_event *event = first; event != recorder->events_end; event++)
		if ((err = find_refused(recorder, event, 0, event->planned->site_count)))
			return err;
	if (recorder->refusal_count == known)
		return cannot_enable(first, refusal);
	if (recorder->refused_point_count == recorder->plan->points.count)
		return "nothing is left to trace";
	return recorder_remove(recorder);
}

/* Gives the size of its strings' arrays, or 0 if it can have or needs no string fallback. */
static uint16_t plan_fallback(struct recorder *recorder, const struct event *planned)
{
	struct recorded_event *event = new_event(recorder, EVENT_STRING_FALLBACK, planned);
	struct fetch_list fields;
	struct probe probe;
	const char *cause = make_probe(&probe, &fields, recorder, event, planned->sites);

	for (size_t i = 0; !cause && i < fields.count; i++)
		if (line_body_length(&fields.items[i]) > TRACEFS_MAX_ARGUMENT_BODY)
			cause = "a fetch argument is too long";
	if (!cause && strlen(line_adding(&probe)) > TRACEFS_MAX_LINE)
		cause = "the fetch arguments are too long";
	free(fields.items);
	if (!cause)
		return event->layout.fallback_size;
	recorder->events_end--;
	if (*cause)
		report_warning(
			"a hit with strings of 4,000 bytes or more may be lost, or show (fault): %s",
			cause);
	return 0;
}

/* Of several events on one instruction, the last enabled records first; so this goes backwards. */
static void plan_with_auxiliaries(struct recorder *recorder, const struct event *planned)
{
	enum site_role role = planned->sites->role;
	const struct hits *hits = recorder->hits;
	uint16_t fallback_size = role <= ROLE_RETURN && !recorder->own_fields.bounds_strings
					 ? plan_fallback(recorder, planned)
					 : 0;
	struct event_layout *layout = &new_event(recorder, (enum event_kind)role, planned)->layout;

	layout->fallback_size = fallback_size;
	if (role == ROLE_RETURN && hits->result)
		new_event(recorder, EVENT_SYNTH_TRIGGER, planned);
	/* A return that is filtered out must end its call, or a later hit would pass for it. */
	if (site_is_after_call(planned->sites) && hits->filter_place == FILTER_ON_RETURN &&
	    !hits->filter.is_ours)
		new_event(recorder, EVENT_REJECTED, planned);
	if (role != ROLE_ENTRY)
		return;
	for (unsigned piece = STACK_PIECES; piece--;)
		if (piece * STACK_PIECE_SIZE < hits->stack_size)
			new_event(recorder, EVENT_STACK, planned)->layout.piece = (uint8_t)piece;
	/* Or their returns and loops could be taken for those of calls that were left by longjmp.
	 */
	if (hits->follows && hits->filter_place == FILTER_ON_ENTRY && !hits->filter.is_ours &&
	    !planned->sites->is_counted)
		new_event(recorder, EVENT_REJECTED, planned);
}

/* For each line the kernel seeks its event's first location, in the order of all; so those lead. */
static const char *add_all(struct recorder *recorder)
{
	const char *err = NULL;

	recorder->done_count = 0;
	for (size_t first = 0; first < 2; first++)
		for (struct recorded_event *event = recorder->events;
		     !err && event != recorder->events_end; event++)
			err = add_sites(recorder, event, first,
					first ? event->planned->site_count : 1);
	return err;
}

enum { LAST_TURN = ROLE_COUNT };

/* What is enabled last records first. A call has returned before its caller does anything else. */
static unsigned turn_of(const struct site *site)
{
	static const uint8_t turns[ROLE_COUNT] = { [ROLE_STACK_COPY] = 0,
						   [ROLE_RETURN] = 1,
						   [ROLE_TAIL_CALL] = 2,
						   [ROLE_ENTRY] = 3,
						   [ROLE_LOAD_ADDRESS] = 4 };

	return site_is_after_call(site) ? LAST_TURN : turns[site->role];
}

/* These come first among the recorder's. A refused point must leave all of them, so start over. */
static const char *install_planned(struct recorder *recorder)
{
	const struct plan *plan = recorder->plan;
	struct recorded_event *event;
	const char *err;

	for (unsigned turn = 0; turn <= LAST_TURN; turn++)
		for (size_t i = 0; i < plan->event_count; i++)
			if (turn_of(plan->events[i].sites) == turn)
				plan_with_auxiliaries(recorder, &plan->events[i]);
	for (event = recorder->events; event != recorder->events_end; event++)
		recorder->site_count += event->planned->site_count;
	/* All are added first, since our own calls may hit those that are enabled. */
	while (!(err = add_all(recorder))) {
		for (event = recorder->events;
		     !(err = enable(recorder, event)) && !recorder->refusal;)
			if (++event == recorder->events_end)
				return NULL;
		if (err || (err = drop_refused(recorder, event)))
			break;
	}
	return err;
}

static const char *install_examined(struct recorder *recorder)
{
	const struct plan *plan = recorder->plan;
	void **invitations = xcalloc(plan->probed_count, sizeof(void *));

	for (size_t i = 0; i < plan->probed_count; i++)
		invitations[i] = file_invite_breakpoints(&plan->probed[i].target->file);

	const char *err = install_planned(recorder);

	for (size_t i = 0; i < plan->probed_count; i++)
		file_dismiss_breakpoints(&plan->probed[i].target->file, invitations[i]);
	free(invitations);
	return err;
}

/* One that has no sites. */
static const char *enable_other(struct recorder *recorder, enum event_kind kind)
{
	struct recorded_event *event = new_event(recorder, kind, NULL);
	const char *err = enable(recorder, event);

	return recorder->refusal ? cannot_enable(event, recorder->refusal) : err;
}

static const char *install_eprobe(struct recorder *recorder, const struct named_value *result)
{
	const struct point *point = recorder->plan->points.items;
	const struct recorded_event *event = recorder->events;

	while (event->layout.kind != EVENT_ENTRY)
		event++;

	struct eprobe eprobe = { .tracefs = &recorder->instance->tracefs,
				 .run = recorder->instance->run.name,
				 .entry = event->name,
				 .field_prefix = recorder->own_fields.prefix,
				 .pointer_field =
					 event->layout.field_of[result->fetch->value][PART_POINTER],
				 .stack_field = FIELD_STACK,
				 .changes_threads = point->convention != CONVENTION_C };
	const char *err = eprobe_make(&eprobe);

	recorder->has_eprobe = true;
	for (event = recorder->events; !err && event != recorder->events_end; event++)
		if (event->layout.kind == EVENT_SYNTH_TRIGGER && event->is_enabled)
			err = eprobe_attach_exit(&eprobe, event->name,
						 event->planned->sites->is_return ||
								 event->planned->sites->call_site
							 ? point->target->arch->least_popped
							 : 0);
	return err ? err : enable_other(recorder, EVENT_EPROBE);
}

/* A filter selects calls, by their entry or by their return; and a hit's auxiliary events go with
 * it. */
static const char *apply_filter(const struct recorder *recorder, const struct recorded_event *event)
{
	const struct hits *hits = recorder->hits;
	enum event_kind kind = event->layout.kind;
	enum site_role role = hits->filter_place == FILTER_ON_ENTRY ? ROLE_ENTRY : ROLE_RETURN;
	const char *users = hits->filter.kernels_text, *filter;
	bool is_set = false;

	if (!event->planned || event->planned->sites->role != role || kind == EVENT_SYNTH_TRIGGER)
		users = NULL;

	char *own = kind == EVENT_STRING_FALLBACK
			    ? fields_fallback_filter(&event->layout, &recorder->own_fields)
			    : NULL;

	/* Ours only saves room in the buffer, and the two may be too long together. */
	if (own) {
		filter = users ? scratch_text("(%s)&&(%s)", users, own) : scratch_text("(%s)", own);
		is_set = !write_control(recorder, event, "filter", filter);
	}
	free(own);
	if (is_set || !users)
		return NULL;
	filter = scratch_text(kind == EVENT_REJECTED ? "!(%s)" : "%s", users);

	const char *cause = write_control(recorder, event, "filter", filter);

	return cause ? tracefs_refusal(&recorder->instance->tracefs, recorder->instance->run.name,
				       "-w", filter, cause)
		     : NULL;
}

static const char *add_layout(const struct recorder *recorder, struct recorded_event *event)
{
	struct hits *hits = recorder->hits;
	struct event_layout *layout = &event->layout;
	char *text = tracefs_read(&recorder->instance->tracefs, "events/%s/%s/format", event->group,
				  event->name);
	const char *numbers = layout->kind == EVENT_EXEC    ? "old_pid filename"
			      : layout->kind == EVENT_CLONE ? "pid clone_flags"
							    : "";
	bool is_understood =
		text && (layout->kind < EVENT_EXEC
				 ? format_parse_event(&layout->format, text) &&
					   layout->format.field_count >= event->field_count
				 : format_parse_numbers(&layout->format, text, numbers));

	free(text);
	hits->layouts[hits->layout_count++] = *layout;
	return is_understood ? apply_filter(recorder, event)
			     : failure("%s: cannot read the event's format", event->name);
}

const char *recorder_install(struct recorder *recorder)
{
	enum { MAX_AUXILIARIES = STACK_PIECES + 2, OTHER_EVENTS = EVENT_KINDS - EVENT_EPROBE };
	size_t most_events = (1 + MAX_AUXILIARIES) * recorder->plan->event_count + OTHER_EVENTS;
	struct hits *hits = recorder->hits;
	const char *err;

	recorder->events = recorder->events_end = xcalloc(most_events, sizeof(*recorder->events));
	hits->layouts = xcalloc(most_events, sizeof(*hits->layouts));
	recorder->is_refused = xcalloc(recorder->plan->site_count, sizeof(bool));
	recorder->own_fields = fields_choose(hits, recorder->force);
	if ((err = install_examined(recorder)) ||
	    (hits->result && (err = install_eprobe(recorder, hits->result))))
		return err;
	if (hits->tracks_threads && ((err = enable_other(recorder, EVENT_EXIT)) ||
				     (err = enable_other(recorder, EVENT_CLONE))))
		return err;
	if ((hits->tracks_threads || hits->awaits_exec) &&
	    (err = enable_other(recorder, EVENT_EXEC)))
		return err;
	for (struct recorded_event *event = recorder->events; event != recorder->events_end;
	     event++)
		if (event->is_enabled && (err = add_layout(recorder, event)))
			return err;
	return NULL;
}

bool recorder_begin_counting(struct recorder *recorder)
{
	const struct hits *hits = recorder->hits;
	bool counts_all = true;

	_Static_assert((int)EVENTS_CHEAPEST_SIZE <= (int)HIST_TRIGGER_MAX_KEYS,
		       "a key for each site");
	for (struct recorded_event *event = recorder->events; event != recorder->events_end;
	     event++) {
		if (!event->is_added)
			continue;
		event->trigger.instance = recorder->instance;
		event->trigger.event = event->name;
		/* A string fallback would stand in for each record that is not there. */
		if (event->planned->sites->is_counted && !event->layout.fallback_size)
			hist_trigger_attach(
				&event->trigger,
				scratch_text("%s%u", recorder->own_fields.prefix, FIELD_SITE),
				hits->filter.kernels_text, hits->awaits_exec);
		if (!event->trigger.is_attached) {
			counts_all = false;
			continue;
		}
		recorder->is_counting = true;
		report_detail("%s: the kernel counts its hits", event->name);
	}
	return counts_all;
}

const char *recorder_take_counts(struct recorder *recorder, const struct salvage *salvage)
{
	const char *err = NULL;

	for (const struct recorded_event *event = recorder->events;
	     !err && event != recorder->events_end; event++)
		if (event->trigger.is_attached)
			err = hist_trigger_read(&event->trigger, salvage, hits_take_count,
						recorder->hits, &recorder->lost_count);
	return err;
}

size_t recorder_enabled_count(const struct recorder *recorder)
{
	size_t count = 0;

	for (const struct recorded_event *event = recorder->events; event != recorder->events_end;
	     event++)
		count += event->is_enabled && event->layout.kind < EVENT_EXEC;
	return count;
}

void recorder_disable(struct recorder *recorder)
{
	if (recorder->has_eprobe)
		triggers_remove(&recorder->instance->tracefs, recorder->instance->run.name);
	for (struct recorded_event *event = recorder->events; event != recorder->events_end;
	     event++) {
		if (event->planned && event->is_enabled)
			write_control(recorder, event, "enable", "0");
		event->is_enabled = false;
		hist_trigger_detach(&event->trigger);
	}
}

void recorder_release(struct recorder *recorder)
{
	recorder_disable(recorder);
	if (recorder->has_eprobe)
		eprobe_remove(&recorder->instance->tracefs, recorder->instance->run.name);
	recorder->has_eprobe = false;
}

const char *recorder_remove(struct recorder *recorder)
{
	const char *err = NULL;

	recorder_release(recorder);
	for (struct recorded_event *event = recorder->events; event != recorder->events_end;
	     event++) {
		if (!event->is_added)
			continue;
		event->is_added = false;

		struct probe probe = { .group = event->group, .event = event->name };
		const char *cause = removal_undo(&recorder->instance->tracefs, &probe, true);

		if (cause)
			err = failure("%s; then run uprobe -C -g %s", cause, event->group);
	}
	return err;
}
