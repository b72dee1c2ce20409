#include "run/recorder.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/eprobe.h"
#include "kernel/hist_trigger.h"
#include "kernel/removal.h"
#include "kernel/triggers.h"
#include "run/fields.h"
#include "run/own_traps.h"
#include "run/run_events.h"
#include "run/signals.h"
#include "support/report.h"

struct event_state {
	bool is_added, is_enabled, is_counting;
};

static struct event_state *state_of(const struct recorder *recorder, const struct run_event *event)
{
	return &recorder->states[event - recorder->run->events];
}

static const struct run_event *events_end(const struct recorder *recorder)
{
	return recorder->run->events + recorder->run->event_count;
}

static const struct run_event *probe_events_end(const struct recorder *recorder)
{
	return recorder->run->events + recorder->run->probe_event_count;
}

static const char *write_control(const struct recorder *recorder, const struct run_event *event,
				 const char *file, const char *text)
{
	return instance_set_event(recorder->instance, event->group, event->name, file, text);
}

/* The user did not write the line, so the argument under the kernel's caret is named instead. */
static const char *blame_argument(const struct recorder *recorder, const struct run_event *event,
				  size_t index, const char *cause)
{
	const struct site *site = &event->planned->sites[index];
	const char *line = event->lines[index];
	struct kernel_complaint complaint =
		tracefs_complaint(&recorder->instance->tracefs, NULL, line);
	struct strview culprit = strview_of(site->point->label->name);
	struct event_layout layout = event->layout;
	struct fetch_list fields;
	size_t spaces = 0;

	fields_of_site(&fields, &layout, recorder->run, site);
	for (size_t i = 0; line[i] && i < complaint.column; i++)
		spaces += line[i] == ' ';
	if (spaces >= 2 && spaces - 2 < fields.count && fields.items[spaces - 2].typed.start)
		culprit = fields.items[spaces - 2].typed;

	const char *err = failure("%.*s: the kernel refused it: %s", (int)culprit.length,
				  culprit.start, complaint.reason ? complaint.reason : cause);

	free(fields.items);
	free(complaint.reason);
	return err;
}

static const char *add_sites(struct recorder *recorder, const struct run_event *event, size_t first,
			     size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct site *site = &event->planned->sites[i];

		if (signals_received())
			return SIGNALS_TOO_EARLY;
		progress_show("adding probes", recorder->done_count++, recorder->line_count);
		if (!event->lines[i] || recorder->is_refused[site - recorder->run->plan->sites])
			continue;

		const char *cause = tracefs_command(&recorder->instance->tracefs, event->lines[i]);

		if (!cause)
			state_of(recorder, event)->is_added = true;
		else if (site->role == ROLE_LOAD_ADDRESS)
			report_detail(NO_LOAD_ADDRESS, site->target->name,
				      blame_argument(recorder, event, i, cause));
		else
			return blame_argument(recorder, event, i, cause);
	}
	return NULL;
}

static const char *cannot_enable(const struct run_event *event, const char *cause)
{
	return failure("%s: cannot enable the event: %s", event->name, cause);
}

/* If one of the event's sites stands in the way, this sets the refusal and does not fail. */
static const char *enable(struct recorder *recorder, const struct run_event *event)
{
	recorder->refusal = NULL;
	if (event->planned && !state_of(recorder, event)->is_added)
		return NULL;

	const char *cause = write_control(recorder, event, "enable", "1");
	int error = errno;

	own_traps_drop();
	state_of(recorder, event)->is_enabled = !cause;
	switch (error) {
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

/* An exit may serve other points too, and is harmless without its entry. */
static bool stands_for_point(const struct site *site)
{
	return site->role == ROLE_ENTRY || site->is_uretprobe;
}

/* Whether `other` must go when the kernel refuses `site`. */
static bool goes_with(const struct site *other, const struct site *site)
{
	/* Without one of its bypasses, a site after a call could show a return that never was. */
	if (site->outgoing)
		return other->outgoing == site->outgoing;
	return other == site || (other->point == site->point &&
				 ((stands_for_point(site) && stands_for_point(other)) ||
				  (site->call_site && other->call_site)));
}

static void leave_out(struct recorder *recorder, const struct site *site)
{
	const struct plan *plan = recorder->run->plan;
	const char *name = recorder->run->labels[site->point->number].start;

	recorder->refusal_count++;
	for (size_t i = 0; i < plan->site_count; i++)
		recorder->is_refused[i] |= goes_with(&plan->sites[i], site);
	if (stands_for_point(site)) {
		report_error("%s: not traced: %s", name, recorder->refusal);
		recorder->refused_point_count++;
		return;
	}
	if (site->caller)
		report_error("%s: the kernel refuses a probe on one of its calls, which counts as "
			     "self time",
			     site_function_name(site));
	else if (site->role != ROLE_LOAD_ADDRESS)
		report_error("%s: the kernel refuses a probe on its way out, so some calls may get "
			     "retval=? us=?",
			     name);
	if (site->fn_cfg)
		pairing_distrust(&recorder->hits->calls.pairing, site->fn_cfg);
}

/*
 * One bad location keeps its whole event disabled, and the kernel does not say which; so this
 * bisects. The kernel examines each instruction at once, thanks to file_invite_breakpoints().
 */
static const char *find_refused(struct recorder *recorder, const struct run_event *event,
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
static const char *drop_refused(struct recorder *recorder, const struct run_event *first)
{
	size_t known = recorder->refusal_count;
	const char *refusal = recorder->refusal, *err;

	for (const struct run_event *event = first; event != probe_events_end(recorder); event++)
		if ((err = find_refused(recorder, event, 0, event->planned->site_count)))
			return err;
	if (recorder->refusal_count == known)
		return cannot_enable(first, refusal);
	if (recorder->refused_point_count == recorder->run->plan->points.count)
		return "nothing is left to trace";
	return recorder_remove(recorder);
}

/* For each line the kernel searches for its event's first location, so those are added first. */
static const char *add_all(struct recorder *recorder)
{
	const struct run_event *event, *end = probe_events_end(recorder);
	const char *err = NULL;

	recorder->done_count = 0;
	for (event = recorder->run->events; !err && event != end; event++)
		err = add_sites(recorder, event, 0, 1);
	for (event = recorder->run->events; !err && event != end; event++)
		err = add_sites(recorder, event, 1, event->planned->site_count);
	return err;
}

/* A refused point must leave every event, so each refusal starts all over. */
static const char *add_and_enable(struct recorder *recorder)
{
	const char *err;

	/* All are added first, since our own calls may hit those that are enabled. */
	while (!(err = add_all(recorder))) {
		const struct run_event *event = recorder->run->events;

		while (!(err = enable(recorder, event)) && !recorder->refusal)
			if (++event == probe_events_end(recorder))
				return NULL;
		if (err || (err = drop_refused(recorder, event)))
			break;
	}
	return err;
}

static const char *install_probes(struct recorder *recorder)
{
	const struct plan *plan = recorder->run->plan;
	void **invitations = xcalloc(plan->probed_count, sizeof(void *));

	for (size_t i = 0; i < plan->probed_count; i++)
		invitations[i] = file_invite_breakpoints(&plan->probed[i].target->file,
							 plan->probed[i].target->elf.word_size);

	const char *err = add_and_enable(recorder);

	for (size_t i = 0; i < plan->probed_count; i++)
		file_dismiss_breakpoints(&plan->probed[i].target->file, invitations[i]);
	free(invitations);
	return err;
}

/* `kind` is that of the events which keep the pointer, or of those which hand it on. */
static const char *attach_eprobe(const struct recorder *recorder, enum event_kind kind)
{
	const char *err = NULL;

	for (const struct run_event *event = recorder->run->events;
	     !err && event != probe_events_end(recorder); event++)
		if (event->layout.kind == kind && event->eprobe_trigger &&
		    state_of(recorder, event)->is_enabled)
			err = eprobe_attach(&recorder->instance->tracefs, event->group, event->name,
					    event->eprobe_trigger, kind == EVENT_ENTRY);
	return err;
}

static const char *install_eprobe(struct recorder *recorder)
{
	const struct run_plan *run = recorder->run;
	const char *err =
		eprobe_define(&recorder->instance->tracefs, run->synthetic_line, run->eprobe_line);

	recorder->has_eprobe = true;
	if (err || (err = attach_eprobe(recorder, EVENT_ENTRY)))
		return err;
	return attach_eprobe(recorder, EVENT_SYNTH_TRIGGER);
}

static const char *cannot_check(const char *cause)
{
	return cause ? failure("cannot add the events that tell a failed read from 0: %s", cause)
		     : NULL;
}

/* The kernel may refuse a line, say for a long path. A 0 at that site is then shown as unknown. */
static const char *install_check(const struct recorder *recorder, const struct check_event *event)
{
	const struct tracefs *tracefs = &recorder->instance->tracefs;
	const char *cause = NULL;
	bool is_added = false;

	for (size_t i = 0; i < event->line_count; i++) {
		const struct check_line *line = &event->lines[i];

		if (signals_received())
			return SIGNALS_TOO_EARLY;
		if (!recorder->is_refused[line->site - recorder->run->plan->sites])
			is_added |= !tracefs_command(tracefs, line->text);
	}
	for (enum edge edge = 0; is_added && !cause && edge < EDGE_COUNT; edge++)
		if (event->triggers[edge])
			cause = triggers_set(tracefs, recorder->run->group, event->name,
					     event->triggers[edge]);
	own_traps_drop();
	return cannot_check(cause);
}

/* The checks are armed after all other probes, so that their records come before the hit's. */
static const char *install_checks(struct recorder *recorder)
{
	const struct check_events *checks = &recorder->run->check_events;

	recorder->has_eprobe = recorder->has_checks = true;

	const char *err = cannot_check(
		eprobe_write_line(&recorder->instance->tracefs, checks->synthetic_line));

	for (size_t i = 0; !err && i < checks->count; i++)
		err = install_check(recorder, &checks->items[i]);
	return err;
}

static const char *enable_without_sites(struct recorder *recorder, const struct run_event *event)
{
	const char *err = NULL;

	if (event->definition)
		err = cannot_check(
			eprobe_write_line(&recorder->instance->tracefs, event->definition));
	if (err || (err = enable(recorder, event)))
		return err;
	return recorder->refusal ? cannot_enable(event, recorder->refusal) : NULL;
}

static const char *set_filter(const struct recorder *recorder, const struct run_event *event)
{
	const char *filter = event->short_filter, *cause;

	if (event->filter != filter && !write_control(recorder, event, "filter", event->filter))
		return NULL;
	if (!filter || !(cause = write_control(recorder, event, "filter", filter)))
		return NULL;
	return tracefs_refusal(&recorder->instance->tracefs, recorder->instance->run.name, "-w",
			       filter, cause);
}

static const char *read_format(const struct recorder *recorder, const struct run_event *event)
{
	static const char *const kernels_fields[EVENT_KINDS] = {
		[EVENT_EXEC] = "old_pid filename",
		[EVENT_EXIT] = "",
		[EVENT_CLONE] = "pid clone_flags",
		[EVENT_FAILURE] = "id ret",
		[EVENT_ATTACH] = "pid dst_root dst_id dst_path",
		[EVENT_SWITCH] = "prev_pid prev_state next_pid",
		[EVENT_WAKEUP] = "pid",
	};
	struct event_layout *layout = hits_add_layout(recorder->hits, &event->layout);
	const char *names = kernels_fields[layout->kind];
	AUTOFREE char *text = tracefs_read(&recorder->instance->tracefs, "events/%s/%s/format",
					   event->group, event->name);

	if (text && (names ? format_parse_numbers(&layout->format, text, names)
			   : format_parse_event(&layout->format, text) &&
				     layout->format.field_count >= layout->field_count))
		return NULL;
	return failure("%s: cannot read the event's format", event->name);
}

const char *recorder_install(struct recorder *recorder)
{
	const struct run_event *event;
	const char *err = install_probes(recorder);
	bool lacks_eprobe = !err && recorder->run->buffer && (err = install_eprobe(recorder));

	/* Only the blocks of posix_memalign() are then missed, and the run counts those. */
	if (lacks_eprobe && recorder->run->query->finds_leaks)
		err = NULL;
	if (!err && recorder->run->check_events.count)
		err = install_checks(recorder);
	for (event = probe_events_end(recorder); !err && event != events_end(recorder); event++)
		if (!lacks_eprobe || !event->serves_buffer)
			err = enable_without_sites(recorder, event);
	for (event = recorder->run->events; !err && event != events_end(recorder); event++)
		if (state_of(recorder, event)->is_enabled && !(err = read_format(recorder, event)))
			err = set_filter(recorder, event);
	return err;
}

void recorder_init(struct recorder *recorder, const struct instance *instance, struct hits *hits)
{
	const struct run_plan *run = hits->calls.run;

	*recorder = (struct recorder){
		.instance = instance,
		.run = run,
		.hits = hits,
		.states = xcalloc(run->event_count, sizeof(struct event_state)),
		.is_refused = xcalloc(run->plan->site_count, sizeof(bool)),
	};
	for (size_t i = 0; i < run->probe_event_count; i++)
		recorder->line_count += run->events[i].planned->site_count;
}

bool recorder_begin_counting(struct recorder *recorder)
{
	bool counts_all = true;

	for (const struct run_event *event = recorder->run->events; event != events_end(recorder);
	     event++) {
		struct event_state *state = state_of(recorder, event);

		if (!state->is_added)
			continue;
		state->is_counting = event->count_trigger &&
				     hist_trigger_attach(recorder->instance, event->name,
							 event->count_trigger, event->exec_trigger);
		counts_all &= state->is_counting;
		recorder->is_counting |= state->is_counting;
		if (state->is_counting)
			report_detail("%s: the kernel counts its hits", event->name);
	}
	return counts_all;
}

const char *recorder_take_counts(struct recorder *recorder, const struct salvage *salvage)
{
	const char *err = NULL;

	for (const struct run_event *event = recorder->run->events;
	     !err && event != events_end(recorder); event++)
		if (state_of(recorder, event)->is_counting)
			err = hist_trigger_read(recorder->instance, event->name, salvage,
						calls_take_count, &recorder->hits->calls,
						&recorder->lost_count);
	return err;
}

size_t recorder_enabled_count(const struct recorder *recorder)
{
	size_t count = 0;

	for (const struct run_event *event = recorder->run->events; event != events_end(recorder);
	     event++)
		count += state_of(recorder, event)->is_enabled && event->layout.kind < EVENT_EXEC &&
			 event->layout.piece < STACK_USUAL_PIECES;
	return count;
}

void recorder_disable(struct recorder *recorder)
{
	const struct tracefs *tracefs = &recorder->instance->tracefs;

	if (recorder->has_eprobe)
		triggers_remove(tracefs, recorder->run->group);
	for (const struct run_event *event = recorder->run->events; event != events_end(recorder);
	     event++) {
		struct event_state *state = state_of(recorder, event);

		if (event->planned && state->is_enabled)
			write_control(recorder, event, "enable", "0");
		/* The trigger would keep the probes armed. */
		if (state->is_counting)
			triggers_remove_from(tracefs, event->group, event->name);
		state->is_enabled = state->is_counting = false;
	}
}

void recorder_release(struct recorder *recorder)
{
	recorder_disable(recorder);
	if (recorder->has_eprobe)
		eprobe_remove(&recorder->instance->tracefs, recorder->run->group);
	recorder->has_eprobe = false;
}

/* Keeps any earlier failure if this succeeds. */
static const char *remove_event(const struct recorder *recorder, const char *name, const char *err)
{
	struct probe probe = { .group = recorder->run->group, .event = name };
	const char *cause = removal_undo(&recorder->instance->tracefs, &probe, true);

	return cause ? failure("%s; then run uprobe -C -g %s", cause, probe.group) : err;
}

const char *recorder_remove(struct recorder *recorder)
{
	const struct check_events *checks = &recorder->run->check_events;
	const char *err = NULL;

	recorder_release(recorder);
	for (const struct run_event *event = recorder->run->events; event != events_end(recorder);
	     event++) {
		if (state_of(recorder, event)->is_added)
			err = remove_event(recorder, event->name, err);
		state_of(recorder, event)->is_added = false;
	}
	for (size_t i = 0; recorder->has_checks && i < checks->count; i++)
		err = remove_event(recorder, checks->items[i].name, err);
	recorder->has_checks = false;
	return err;
}
