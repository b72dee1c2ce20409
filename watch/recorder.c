#include "watch/recorder.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/removal.h"
#include "support/report.h"
#include "watch/signals.h"

/* One of the plan's events, a twin of one, or one of the kernel's own. */
struct recorded_event {
	enum source_kind kind;
	const struct event *planned; /* NULL for the kernel's own */
	const char *group;
	char name[TRACEFS_MAX_NAME + 1];
	bool is_added, is_enabled, has_witness;
};

static struct recorded_event *new_event(struct recorder *recorder, enum source_kind kind,
					const struct event *planned)
{
	static const char names[SOURCE_KINDS][sizeof("sched_process_exec")] = {
		"run_entry",          "run_return",         "run_pass",
		"run_move",           "run_rejected",       "run_entry_witness",
		"run_return_witness", "sched_process_exec", "sched_process_exit",
		"task_newtask",
	};
	struct recorded_event *event = &recorder->events[recorder->count];
	unsigned number = 1;

	for (size_t i = 0; i < recorder->count; i++)
		number += recorder->events[i].kind == kind;
	*event = (struct recorded_event){ .kind = kind,
					  .planned = planned,
					  .group = planned ? recorder->instance->run.name
						   : kind == SOURCE_CLONE ? "task"
									  : "sched" };
	snprintf(event->name, sizeof(event->name), number > 1 ? "%.18s_%u" : "%.18s", names[kind],
		 number);
	recorder->count++;
	return event;
}

static const char *write_control(const struct recorder *recorder,
				 const struct recorded_event *event, const char *file,
				 const char *text)
{
	const struct instance *instance = recorder->instance;

	return tracefs_write(&instance->tracefs, text, "instances/%s/events/%s/%s/%s",
			     instance->run.name, event->group, event->name, file);
}

static size_t point_number(const struct recorder *recorder, const struct site *site)
{
	return (size_t)(site->point - recorder->plan->points.items);
}

static size_t site_number(const struct recorder *recorder, const struct site *site)
{
	return (size_t)(site - recorder->plan->sites);
}

/* An exit may serve other points too, and is harmless without its entry. */
static bool stands_for_point(const struct site *site)
{
	return site->role == ROLE_ENTER || site->is_return;
}

static bool is_left_out(const struct recorder *recorder, const struct site *site)
{
	return stands_for_point(site) ? recorder->is_point_refused[point_number(recorder, site)]
				      : recorder->is_site_refused[site_number(recorder, site)];
}

/* The line is none of the user's writing, so the word under the kernel's caret is named instead. */
static const char *blame_word(const struct tracefs *tracefs, const struct site *site,
			      const struct probe *probe, const char *cause)
{
	const char *line = line_adding(probe);
	struct kernel_complaint complaint = tracefs_complaint(tracefs, NULL, line);
	struct word culprit = word_of(site->point->label->name);
	size_t spaces = 0;

	for (size_t i = 0; line[i] && i < complaint.column; i++)
		spaces += line[i] == ' ';
	if (spaces >= 2 && spaces - 2 < probe->fetches->count &&
	    probe->fetches->items[spaces - 2].typed.start)
		culprit = probe->fetches->items[spaces - 2].typed;

	const char *problem = failure("%.*s: the kernel refused it: %s", (int)culprit.length,
				      culprit.start, complaint.reason ? complaint.reason : cause);

	free(complaint.reason);
	return problem;
}

static const char *add_site(const struct recorder *recorder, struct recorded_event *event,
			    const struct site *site)
{
	const struct tracefs *tracefs = &recorder->instance->tracefs;
	struct probe probe = site_probe(site, event->group, event->name);
	struct fetch_list fields = { 0 };
	const char *problem = NULL;

	if (event->kind < SOURCE_ENTRY_WITNESS)
		problem = fields_of_site(&fields, &recorder->own_fields, site,
					 site_number(recorder, site));
	probe.fetches = &fields;
	if (!problem && (problem = tracefs_command(tracefs, line_adding(&probe))))
		problem = blame_word(tracefs, site, &probe, problem);
	event->is_added |= !problem;
	free(fields.items);
	return problem;
}

static const char *cannot_enable(const struct recorded_event *event, const char *cause)
{
	return failure("%s: cannot enable the event: %s", event->name, cause);
}

/* Adds those of its sites and enables it. If one of them stands in the way, sets `refusal`. */
static const char *try_sites(const struct recorder *recorder, struct recorded_event *event,
			     size_t first, size_t end, const char **refusal)
{
	const char *problem = NULL;

	*refusal = NULL;
	for (size_t i = first; !problem && i < end; i++) {
		const struct site *site = &event->planned->sites[i];

		if (signals_received())
			return SIGNALS_TOO_EARLY;
		if (!is_left_out(recorder, site))
			problem = add_site(recorder, event, site);
	}
	if (problem || (event->planned && !event->is_added))
		return problem;

	const char *cause = write_control(recorder, event, "enable", "1");

	event->is_enabled = !cause;
	if (cause && errno != TRACEFS_ENOTSUPP && errno != EINVAL && errno != ENOEXEC &&
	    errno != EOPNOTSUPP && errno != EILSEQ)
		return cannot_enable(event, cause);
	*refusal = errno == EINVAL ? "the kernel refuses a probe there" : cause;
	return NULL;
}

static void leave_out(struct recorder *recorder, const struct site *site, const char *refusal)
{
	size_t point = point_number(recorder, site);
	const char *name = (const char *)recorder->hits->tallies[point].name.bytes;

	recorder->refusal_count++;
	if (stands_for_point(site)) {
		report_error("%s: not traced: %s", name, refusal);
		recorder->is_point_refused[point] = true;
		recorder->refused_point_count++;
		return;
	}
	report_error("%s: the kernel refuses a probe on its way out, so some calls may get "
		     "retval=? us=?",
		     name);
	recorder->is_site_refused[site_number(recorder, site)] = true;
	if (site->body)
		site->body->unseen = refusal;
}

/*
 * One bad location keeps its whole event disabled, and the kernel does not say which; so halve.
 * It examines each instruction at once thanks to file_invite_breakpoints().
 */
static const char *find_refused(struct recorder *recorder, struct recorded_event *event,
				size_t first, size_t end, const char *refusal)
{
	size_t bounds[] = { first, first + (end - first) / 2, end };
	const char *problem = NULL;

	if (end - first == 1) {
		leave_out(recorder, &event->planned->sites[first], refusal);
		return NULL;
	}
	for (int half = 0; !problem && half < 2; half++) {
		problem = recorder_remove(recorder);
		if (!problem)
			problem = try_sites(recorder, event, bounds[half], bounds[half + 1],
					    &refusal);
		if (!problem && refusal)
			problem = find_refused(recorder, event, bounds[half], bounds[half + 1],
					       refusal);
	}
	return problem;
}

/* Finds the sites to blame, and leaves nothing installed. */
static const char *drop_refused(struct recorder *recorder, struct recorded_event *event,
				const char *refusal)
{
	size_t known = recorder->refusal_count;
	const char *problem = find_refused(recorder, event, 0, event->planned->site_count, refusal);

	if (problem)
		return problem;
	if (recorder->refusal_count == known)
		return cannot_enable(event, refusal);
	if (recorder->refused_point_count == recorder->plan->points.count)
		return "nothing is left to trace";
	return recorder_remove(recorder);
}

/*
 * These come first among the recorder's. A refused point must leave all of them, so start over. Of
 * several events on one instruction, the last enabled records first: an entry before its exit.
 */
static const char *install_planned(struct recorder *recorder)
{
	static const uint8_t order[] = { ROLE_MOVE, ROLE_LEAVE, ROLE_PASS, ROLE_ENTER };
	static const uint8_t kinds[ROLE_COUNT] = { SOURCE_ENTRY, SOURCE_RETURN, SOURCE_PASS,
						   SOURCE_MOVE };
	const struct plan *plan = recorder->plan;
	const char *problem = NULL, *refusal;

	for (size_t turn = 0; turn < COUNT_OF(order); turn++)
		for (size_t i = 0; i < plan->event_count; i++)
			if (plan->events[i].sites->role == order[turn])
				new_event(recorder, kinds[order[turn]], &plan->events[i]);
	for (size_t i = 0; !problem && i < plan->event_count; i = refusal ? 0 : i + 1) {
		struct recorded_event *event = &recorder->events[i];

		problem = try_sites(recorder, event, 0, event->planned->site_count, &refusal);
		if (!problem && refusal)
			problem = drop_refused(recorder, event, refusal);
	}
	return problem;
}

static const char *install_examined(struct recorder *recorder)
{
	const struct plan *plan = recorder->plan;
	void **invitations = allocate(plan->probed_count, sizeof(void *));

	for (size_t i = 0; i < plan->probed_count; i++)
		invitations[i] = file_invite_breakpoints(&plan->probed[i].target->file);

	const char *problem = install_planned(recorder);

	for (size_t i = 0; i < plan->probed_count; i++)
		file_dismiss_breakpoints(&plan->probed[i].target->file, invitations[i]);
	free(invitations);
	return problem;
}

/* A twin of a planned event, whose sites the kernel has taken; or with NULL the kernel's own. */
static const char *install_helper(struct recorder *recorder, enum source_kind kind,
				  const struct event *planned)
{
	struct recorded_event *event = new_event(recorder, kind, planned);
	const char *refusal, *problem = try_sites(recorder, event, 0,
						  planned ? planned->site_count : 0, &refusal);

	return !problem && refusal ? cannot_enable(event, refusal) : problem;
}

static bool lacks_a_field(const struct instance *instance, const char *filter)
{
	struct kernel_complaint complaint =
		tracefs_complaint(&instance->tracefs, instance->run.name, filter);
	bool is_lacking = complaint.reason && strstr(complaint.reason, "Field not found");

	free(complaint.reason);
	return is_lacking;
}

/* Gives the filter to each event of a kind. Fails with the cause alone. */
static const char *write_filter(const struct recorder *recorder, enum source_kind kind,
				const char *filter)
{
	const char *cause = NULL;

	for (size_t i = 0; !cause && i < recorder->count; i++)
		if (recorder->events[i].kind == kind && recorder->events[i].is_enabled)
			cause = write_control(recorder, &recorder->events[i], "filter", filter);
	return cause;
}

static const char *bad_filter(const struct recorder *recorder, const char *filter,
			      const char *cause)
{
	const struct instance *instance = recorder->instance;
	const char *problem =
		tracefs_refusal(&instance->tracefs, instance->run.name, "-w", filter, cause);

	if (lacks_a_field(instance, filter))
		failure_add_line("-w: a filter uses the names of fetch arguments%s",
				 recorder->hits->pairs
					 ? ", of the entry or of the return but not of both"
					 : "");
	return problem;
}

/* Or their returns and loops could be taken for those of calls that were left by longjmp. */
static const char *record_rejected_entries(struct recorder *recorder)
{
	char *negation = format_text("!((%s))", recorder->filter);
	const char *problem = NULL, *cause;

	for (size_t i = 0; !problem && i < recorder->plan->event_count; i++)
		if (recorder->events[i].kind == SOURCE_ENTRY)
			problem = install_helper(recorder, SOURCE_REJECTED,
						 recorder->events[i].planned);
	if (!problem && (cause = write_filter(recorder, SOURCE_REJECTED, negation)))
		problem = bad_filter(recorder, negation, cause);
	free(negation);
	return problem;
}

/* A filter selects calls: by their entry if that has its fields, else by their return. */
static const char *apply_filter(struct recorder *recorder)
{
	/* Without the parentheses, "0" and "" would mean no filter. */
	char *filter = format_text("(%s)", recorder->filter);
	enum source_kind kind = recorder->hits->shows_entries ? SOURCE_ENTRY : SOURCE_RETURN;
	bool pairs = recorder->hits->pairs;
	const char *cause = write_filter(recorder, kind, filter), *problem = NULL;

	if (cause && pairs && lacks_a_field(recorder->instance, filter)) {
		kind = SOURCE_RETURN;
		cause = write_filter(recorder, kind, filter);
	}
	if (cause)
		problem = bad_filter(recorder, filter, cause);
	else if (recorder->hits->follows && kind == SOURCE_ENTRY)
		problem = record_rejected_entries(recorder);
	recorder->hits->filter_place = kind == SOURCE_ENTRY ? FILTER_ON_ENTRY : FILTER_ON_RETURN;
	free(filter);
	return problem;
}

static bool has_string(const struct fetch_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].type.is_string)
			return true;
	return false;
}

static const char *install_witnesses(struct recorder *recorder)
{
	const char *problem = NULL;

	for (size_t i = 0; !problem && i < recorder->plan->event_count; i++) {
		struct recorded_event *event = &recorder->events[i];

		event->has_witness = has_string(event->planned->sites->fetches);
		if (event->has_witness)
			problem =
				install_helper(recorder,
					       event->kind == SOURCE_ENTRY ? SOURCE_ENTRY_WITNESS
									   : SOURCE_RETURN_WITNESS,
					       event->planned);
	}
	return problem;
}

static const char *add_source(const struct recorder *recorder, const struct recorded_event *event)
{
	struct hits *hits = recorder->hits;
	struct source *source = &hits->sources[hits->source_count++];
	char *text = tracefs_read(&recorder->instance->tracefs, "events/%s/%s/format", event->group,
				  event->name);
	const char *numbers = event->kind == SOURCE_EXEC    ? "old_pid filename"
			      : event->kind == SOURCE_CLONE ? "pid clone_flags"
							    : "";
	size_t needed = event->kind < SOURCE_ENTRY_WITNESS
				? recorder->own_fields.count + event->planned->sites->fetches->count
				: 0;
	bool is_understood =
		text && (needed ? format_parse_event(&source->format, text)
				: format_parse_numbers(&source->format, text, numbers));

	free(text);
	source->kind = event->kind;
	source->has_witness = event->has_witness;
	if (!is_understood || source->format.field_count < needed)
		return failure("%s: cannot read the event's format", event->name);
	return NULL;
}

const char *recorder_install(struct recorder *recorder)
{
	enum { KERNELS_EVENTS = SOURCE_KINDS - SOURCE_EXEC };
	const struct plan *plan = recorder->plan;
	struct hits *hits = recorder->hits;

	/* An event has at most one twin. */
	recorder->events =
		allocate(2 * plan->event_count + KERNELS_EVENTS, sizeof(*recorder->events));
	recorder->is_point_refused = allocate(plan->points.count, sizeof(bool));
	recorder->is_site_refused = allocate(plan->site_count, sizeof(bool));
	recorder->own_fields = fields_choose(plan, recorder->filter, hits_own_field_count(hits));

	const char *problem = install_examined(recorder);

	if (!problem && hits->follows)
		problem = install_helper(recorder, SOURCE_EXIT, NULL);
	if (!problem && hits->follows)
		problem = install_helper(recorder, SOURCE_CLONE, NULL);
	if (!problem && (hits->follows || hits->awaits_exec))
		problem = install_helper(recorder, SOURCE_EXEC, NULL);
	/* A witness cannot know what a filter would have said. */
	if (!problem)
		problem = recorder->filter ? apply_filter(recorder) : install_witnesses(recorder);
	hits->sources = allocate(recorder->count, sizeof(*hits->sources));
	for (size_t i = 0; !problem && i < recorder->count; i++)
		if (recorder->events[i].is_enabled)
			problem = add_source(recorder, &recorder->events[i]);
	return problem;
}

void recorder_disable(struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->count; i++) {
		struct recorded_event *event = &recorder->events[i];

		if (event->planned && event->is_enabled)
			write_control(recorder, event, "enable", "0");
		event->is_enabled = false;
	}
}

const char *recorder_remove(struct recorder *recorder)
{
	const char *problem = NULL;

	recorder_disable(recorder);
	for (size_t i = 0; i < recorder->count; i++) {
		struct recorded_event *event = &recorder->events[i];

		if (!event->is_added)
			continue;
		event->is_added = false;

		struct probe probe = { .group = event->group, .event = event->name };
		const char *cause = removal_undo(&recorder->instance->tracefs, &probe, true);

		if (cause)
			problem = failure("%s; then run uprobe -C -g %s", cause, event->group);
	}
	return problem;
}

void recorder_free(struct recorder *recorder)
{
	free(recorder->hits->sources);
	free(recorder->events);
	free(recorder->is_point_refused);
	free(recorder->is_site_refused);
	*recorder = (struct recorder){ 0 };
}
