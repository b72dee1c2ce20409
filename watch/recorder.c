#include "watch/recorder.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/line.h"
#include "support/report.h"
#include "watch/signals.h"

static const char event_names[EVENT_KINDS][sizeof("sched_process_exec")] = {
	"run_entry",          "run_return",         "run_rejected",       "run_entry_witness",
	"run_return_witness", "sched_process_exec", "sched_process_exit",
};

static const char *group_of(const struct events *events, enum event_kind kind)
{
	return kind < EVENT_EXEC ? events->instance->run.name : "sched";
}

static int write_control(const struct events *events, enum event_kind kind, const char *file,
			 const char *text)
{
	tracefs_write(&events->instance->tracefs, text, "instances/%s/events/%s/%s/%s",
		      events->instance->run.name, group_of(events, kind), event_names[kind], file);
	return errno;
}

static bool mentions(const char *text, const char *word)
{
	return text && strstr(text, word);
}

static bool names_mention(const struct fetch_list *list, const char *word)
{
	for (size_t i = 0; list && i < list->count; i++)
		if (mentions(list->items[i].name, word))
			return true;
	return false;
}

static bool has_string(const struct fetch_list *list)
{
	for (size_t i = 0; list && i < list->count; i++)
		if (list->items[i].type.is_string)
			return true;
	return false;
}

/* A start for the names of our arguments that neither the user's nor the filter has. */
static void choose_prefix(struct events *events)
{
	const struct planned *probe = events->plan->probes;
	unsigned number = 0;

	do
		snprintf(events->prefix, sizeof(events->prefix), "own%u_", number++);
	while (names_mention(probe->entry_arguments, events->prefix) ||
	       names_mention(probe->return_arguments, events->prefix) ||
	       mentions(events->filter, events->prefix));
}

/*
 * Each unnamed one gets the name that it would have without ours before it; but the kernel's "arg1"
 * for the return value would pass for the function's first argument.
 */
static void add_users_fetches(struct fetch_list *list, const struct fetch_list *users)
{
	bool has_retval = fetch_list_has_name(users, "retval");

	for (size_t i = 0; i < users->count; i++) {
		struct fetch fetch = users->items[i];

		if (!fetch.is_named && !has_retval && fetch.base == FETCH_RETVAL) {
			snprintf(fetch.name, sizeof(fetch.name), "retval");
			has_retval = true;
		}
		fetch.is_named = true;
		fetch_list_add(list, &fetch);
	}
}

static void add_own_fetches(struct fetch_list *list, const struct events *events, size_t index)
{
	static const struct {
		const char *name;
		enum fetch_base base;
	} own[OWN_FIELDS] = {
		[FIELD_FUNCTION] = { "function", FETCH_IMMEDIATE },
		[FIELD_STACK] = { "stack", FETCH_STACK },
		[FIELD_COMM] = { "comm", FETCH_COMM },
	};

	for (unsigned i = 0; i < hits_own_field_count(events->hits); i++) {
		struct fetch fetch = { .is_named = true, .base = own[i].base, .number = index };

		snprintf(fetch.name, sizeof(fetch.name), "%s%s", events->prefix, own[i].name);
		if (i == FIELD_FUNCTION)
			fetch.type.name = word_of("u32");
		fetch_list_add(list, &fetch);
	}
}

static void add_location(struct events *events, enum event_kind kind, size_t index)
{
	const struct planned *probe = &events->plan->probes[index];
	const struct tracefs *tracefs = &events->instance->tracefs;
	bool is_return = kind == EVENT_RETURN || kind == EVENT_RETURN_WITNESS;
	struct fetch_list fetches = { 0 };
	const char *text, *cause;

	if (kind < EVENT_ENTRY_WITNESS) {
		add_own_fetches(&fetches, events, index);
		add_users_fetches(&fetches,
				  is_return ? probe->return_arguments : probe->entry_arguments);
	}
	/* Linux 6.1 would drop the last ones without a word. */
	if (fetches.count > TRACEFS_MAX_ARGUMENTS)
		die("too many fetch arguments: a probe of this run can have %u",
		    TRACEFS_MAX_ARGUMENTS - hits_own_field_count(events->hits));
	text = line_adding(
		&(struct probe){ .is_return = is_return,
				 .group = group_of(events, kind),
				 .event = event_names[kind],
				 .location = { events->plan->path, probe->function->offset, 0 },
				 .fetches = &fetches });
	free(fetches.items);
	events->added |= 1U << kind;
	cause = tracefs_command(tracefs, text);
	if (cause) {
		report_failure(tracefs_refusal(tracefs, NULL, probe->function->name, text, cause));
		exit(EXIT_TROUBLE);
	}
}

static void add_locations(struct events *events, enum event_kind kind, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		if (signals_received())
			die("interrupted before tracing began");
		if (!events->is_refused[i])
			add_location(events, kind, i);
	}
}

/* Returns 0 or an errno. */
static int enable(struct events *events, enum event_kind kind)
{
	int error = write_control(events, kind, "enable", "1");

	if (!error)
		events->enabled |= 1U << kind;
	return error;
}

static _Noreturn void fail_to_enable(enum event_kind kind, int error)
{
	die("%s: cannot enable the event: %s", event_names[kind],
	    (error == TRACEFS_ENOTSUPP ? "the kernel cannot probe its first instruction"
				       : strerror(error)));
}

/* Returns 0, or the errno with which the kernel refuses one of the locations. */
static int try_locations(struct events *events, enum event_kind kind, size_t first, size_t end)
{
	int error;

	add_locations(events, kind, first, end);
	error = enable(events, kind);
	if (error && error != TRACEFS_ENOTSUPP && error != EINVAL && error != ENOEXEC &&
	    error != EOPNOTSUPP && error != EILSEQ)
		fail_to_enable(kind, error);
	return error;
}

static void start_over(struct events *events)
{
	if (!events_remove(events))
		exit(EXIT_TROUBLE);
}

/*
 * One bad location keeps its whole event disabled, and the kernel does not say which; so halve.
 * It examines each instruction at once thanks to file_invite_breakpoints().
 */
static void find_refused(struct events *events, enum event_kind kind, size_t first, size_t end,
			 int error)
{
	size_t bounds[] = { first, first + (end - first) / 2, end };

	if (end - first == 1) {
		report_error(
			"%s: not traced: %s", (const char *)events->hits->tallies[first].name.bytes,
			error == EINVAL ? "the kernel refuses a probe there"
					: (error == TRACEFS_ENOTSUPP
						   ? "the kernel cannot probe its first instruction"
						   : strerror(error)));
		events->is_refused[first] = true;
		events->refused_count++;
		return;
	}
	for (int half = 0; half < 2; half++) {
		start_over(events);
		error = try_locations(events, kind, bounds[half], bounds[half + 1]);
		if (error)
			find_refused(events, kind, bounds[half], bounds[half + 1], error);
	}
}

static void install(struct events *events, enum event_kind kind)
{
	int error;

	if (kind < EVENT_EXEC)
		add_locations(events, kind, 0, events->plan->count);
	error = enable(events, kind);
	if (error)
		fail_to_enable(kind, error);
}

static void install_first(struct events *events, enum event_kind kind)
{
	int error = try_locations(events, kind, 0, events->plan->count);

	if (!error)
		return;
	find_refused(events, kind, 0, events->plan->count, error);
	if (events->refused_count == events->plan->count)
		exit(EXIT_TROUBLE);
	start_over(events);
	install(events, kind);
}

static bool lacks_a_field(const struct events *events, const char *filter)
{
	struct kernel_complaint complaint =
		tracefs_complaint(&events->instance->tracefs, events->instance->run.name, filter);
	bool is_lacking = mentions(complaint.reason, "Field not found");

	free(complaint.reason);
	return is_lacking;
}

/*
 * A filter selects calls: by their entry if that has its fields, else by their return. Rejected
 * entries are recorded too, or their returns could be taken for those of calls left by longjmp.
 */
static void apply_filter(struct events *events, enum event_kind kind)
{
	/* Without the parentheses, "0" and "" would mean no filter. */
	char *negation = format_text("!(%s)", events->filter), *filter = negation + 1;
	bool pairs = events->hits->pairs;
	int error = write_control(events, kind, "filter", filter);

	if (error && pairs && lacks_a_field(events, filter)) {
		kind = EVENT_RETURN;
		error = write_control(events, kind, "filter", filter);
	}
	if (!error && pairs && kind == EVENT_ENTRY) {
		install(events, EVENT_REJECTED);
		free(negation);
		filter = negation = format_text("!((%s))", events->filter);
		error = write_control(events, EVENT_REJECTED, "filter", filter);
	}
	events->hits->filter_place = kind == EVENT_ENTRY ? FILTER_ON_ENTRY : FILTER_ON_RETURN;
	if (error) {
		report_failure(tracefs_refusal(&events->instance->tracefs,
					       events->instance->run.name, "-w", filter,
					       strerror(error)));
		if (lacks_a_field(events, filter))
			report_error("-w: a filter uses the names of fetch arguments%s",
				     pairs ? ", of the entry or of the return but not of both"
					   : "");
	}
	free(negation);
	if (error)
		exit(EXIT_TROUBLE);
}

static void learn_format(const struct events *events, enum event_kind kind)
{
	struct event_format *format = &events->hits->formats[kind];
	unsigned needed = kind < EVENT_ENTRY_WITNESS ? hits_own_field_count(events->hits)
						     : kind == EVENT_EXEC;
	char *text = tracefs_read(&events->instance->tracefs, "events/%s/%s/format",
				  group_of(events, kind), event_names[kind]);
	bool is_understood = text && format_parse_event(format, text);

	free(text);
	if (!is_understood || format->field_count < needed)
		die("%s: cannot read the event's format", event_names[kind]);
}

void events_install(struct events *events)
{
	const struct planned *probe = events->plan->probes;
	enum event_kind first = probe->entry_arguments ? EVENT_ENTRY : EVENT_RETURN;

	choose_prefix(events);
	install_first(events, first);
	if (events->hits->pairs) {
		install(events, EVENT_RETURN);
		install(events, EVENT_EXIT);
	}
	if (events->hits->pairs || events->hits->awaits_exec)
		install(events, EVENT_EXEC);
	if (events->filter)
		apply_filter(events, first);
	/* A witness cannot know what a filter would have said. */
	if (!events->filter && has_string(probe->entry_arguments))
		install(events, EVENT_ENTRY_WITNESS);
	if (!events->filter && has_string(probe->return_arguments))
		install(events, EVENT_RETURN_WITNESS);
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
		if (events->enabled >> kind & 1)
			learn_format(events, kind);
}

void events_disable(struct events *events)
{
	for (enum event_kind kind = 0; kind < EVENT_EXEC; kind++)
		if (events->enabled >> kind & 1)
			write_control(events, kind, "enable", "0");
	events->enabled = 0;
}

bool events_remove(struct events *events)
{
	bool is_clean = true;

	events_disable(events);
	for (enum event_kind kind = 0; kind < EVENT_EXEC; kind++) {
		const char *group = group_of(events, kind);

		if (!(events->added >> kind & 1))
			continue;

		int error = tracefs_command(&events->instance->tracefs,
					    line_removing_event(group, event_names[kind]))
				    ? errno
				    : 0;

		if (!error || error == ENOENT)
			continue;
		report_error("%s/%s: cannot remove it: %s; run uprobe -C -g %s later", group,
			     event_names[kind],
			     (error == TRACEFS_ENOTSUPP
				      ? "the kernel cannot probe its first instruction"
				      : strerror(error)),
			     group);
		is_clean = false;
	}
	events->added = 0;
	return is_clean;
}
