/* Adds a plan's probes to stay, or with -n only prints them. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/batch.h"
#include "cmd/selection.h"
#include "kernel/kernel_version.h"
#include "kernel/removal.h"
#include "plan/events.h"
#include "plan/naming.h"
#include "support/memory.h"
#include "support/strview.h"

enum { PROGRESS_FROM = 1000 };

/* What an adder holds is left for the program's end to free. */
struct adder {
	const struct query *query;
	struct plan *plan;
	const char *group;
	struct tracefs tracefs;
	bool has_failed, names_functions;
	char *common_fault; /* the last reason that was no fault of one line */
	size_t unreported;
	struct installed installed;
};

static char *line_of(const struct adder *adder, const struct event *event, size_t site)
{
	struct probe probe = site_probe(&event->sites[site], adder->query->group, event->name);

	return line_adding(&probe);
}

/* Names the event's function, for the caller to free. */
static char *title_of(const struct event *event)
{
	const struct point *point = event->sites->point;
	AUTOFREE char *title = function_title(point->label);

	return point->target->tag ? xasprintf("%s:%s", point->target->tag, title) : xstrdup(title);
}

static void print_event(const struct adder *adder, const struct event *event)
{
	for (size_t i = 0; i < event->site_count; i++) {
		AUTOFREE char *line = line_of(adder, event, i);

		fputs(line, stdout);
		if (adder->names_functions) {
			AUTOFREE char *title = title_of(event);

			fputs("  # ", stdout);
			print_escaped(stdout, title, strlen(title));
		}
		putchar_unlocked('\n');
	}
}

/* Call this right after tracefs_command() has failed, since errno tells whose fault it is. */
static void report_refusal(struct adder *adder, const struct event *event, const char *line,
			   const char *cause)
{
	int error = errno;
	struct kernel_complaint complaint = tracefs_complaint(&adder->tracefs, NULL, line);
	const char *reason = complaint.reason ? complaint.reason : cause;
	/* Lines differ only in their name and offset, so any other fault will come again. */
	bool is_common = error != EEXIST && (complaint.reason || error != EINVAL);

	adder->has_failed = true;
	if (is_common && adder->common_fault && strcmp(reason, adder->common_fault) == 0) {
		adder->unreported++;
	} else {
		AUTOFREE char *title = title_of(event);
		AUTOFREE char *object = xasprintf("%s (%s)", event->name, title);

		report_failure(tracefs_refusal(&adder->tracefs, NULL, object, line, cause));
		if (is_common) {
			free(adder->common_fault);
			adder->common_fault = xstrdup(reason);
		}
	}
	free(complaint.reason);
}

/* The event counts as installed from its first line on. */
static bool write_event(struct adder *adder, struct event *event)
{
	for (size_t i = 0; i < event->site_count; i++) {
		AUTOFREE char *line = line_of(adder, event, i);
		const char *cause = tracefs_command(&adder->tracefs, line);

		if (cause) {
			report_refusal(adder, event, line, cause);
			return false;
		}
		event->is_installed = true;
	}
	/* Newer kernels date an event by the first look at it, and -L shows that date. */
	tracefs_event_time(&adder->tracefs, adder->group, event->name);
	return true;
}

static void withdraw(const struct adder *adder, struct event *event)
{
	struct probe probe = { .group = adder->group, .event = event->name };
	const char *err = removal_undo(&adder->tracefs, &probe, true);

	if (err)
		report_error("%s; it is left without the function's other probes", err);
	else
		event->is_installed = false;
}

/* A point gets all its probes, or keeps just those that it had. */
static bool install(struct adder *adder, struct event *events, size_t count)
{
	bool was_installed[ROLE_COUNT];

	for (size_t last = 0; last < count; last++) {
		was_installed[last] = events[last].is_installed;
		if (was_installed[last] || write_event(adder, &events[last]))
			continue;
		for (size_t i = 0; i <= last; i++)
			if (events[i].is_installed && !was_installed[i])
				withdraw(adder, &events[i]);
		return false;
	}
	return true;
}

static void enable(struct adder *adder, const struct event *event)
{
	const char *cause = tracefs_write(&adder->tracefs, "1", "events/%s/%s/enable", adder->group,
					  event->name);

	if (!cause)
		return;
	report_error("%s/%s: is added but cannot be enabled: %s", adder->group, event->name,
		     errno == EINTR ? "perf is using it" : cause);
	adder->has_failed = true;
}

static void install_all(struct adder *adder, bool shows_progress)
{
	struct plan *plan = adder->plan;

	for (size_t first = 0, count;
	     first < plan->event_count &&
	     batch_continues(shows_progress ? "adding" : NULL, first, plan->event_count);
	     first += count) {
		struct event *events = &plan->events[first];

		count = events_of_point(plan, first);
		if (install(adder, events, count) && adder->query->enables)
			for (size_t i = 0; i < count; i++)
				enable(adder, &events[i]);
	}
	if (adder->unreported)
		report_error("%zu more lines were refused likewise", adder->unreported);
}

/* Returns how many events are new. */
static size_t name_events(const struct adder *adder)
{
	const struct query *query = adder->query;
	size_t new_events = 0;

	events_for_each_point(adder->plan);
	naming_apply(adder->plan, &(struct naming){ .by_function = query->names_events,
						    .group = adder->group,
						    .installed = &adder->installed,
						    .tracefs = &adder->tracefs });
	for (size_t i = 0; i < adder->plan->event_count; i++) {
		const struct event *event = &adder->plan->events[i];

		new_events += !event->is_installed;
		if (report_level != REPORT_VERBOSE)
			continue;

		AUTOFREE char *title = title_of(event);

		report_detail("%s is %s%s", event->name, title,
			      event->is_installed ? " (already installed)" : "");
	}
	return new_events;
}

static const char *check_limit(const struct adder *adder, size_t new_events)
{
	if (new_events <= adder->query->max_probes)
		return NULL;
	if (!adder->query->force)
		return failure("%s: %zu events are more than the limit of %" PRIu64
			       ", and the kernel slows with each one; "
			       "narrow the regexp, use -c, or set UPROBE_MAX_EVENTS=%zu",
			       adder->query->specs->file, new_events, adder->query->max_probes,
			       new_events);
	if (adder->plan->forced_count)
		report_warning(
			"to lift the limit on events without forcing unsafe probes, set UPROBE_MAX_EVENTS=%zu in place of -f",
			new_events);
	return NULL;
}

/* Without tracefs, the names are those that an empty one would give. */
static void rehearse(struct adder *adder)
{
	const struct plan *plan = adder->plan;

	if (!tracefs_open(&adder->tracefs, false))
		installed_read(&adder->installed, &adder->tracefs);

	warn_of_dry_run(plan, check_limit(adder, name_events(adder)));
	for (size_t i = 0; i < plan->event_count; i++)
		print_event(adder, &plan->events[i]);
}

static const char *add_under_lock(struct adder *adder)
{
	const char *err = installed_read(&adder->installed, &adder->tracefs);

	if (err)
		return err;

	size_t new_events = name_events(adder);

	/* A second line would replace the first. */
	if (adder->plan->site_count > adder->plan->event_count && kernel_is_before("5.4"))
		return failure("%s: several locations in one event need Linux 5.4 or later",
			       adder->query->specs->file);
	if ((err = check_limit(adder, new_events)))
		return err;
	report_detail("writing %s/uprobe_events", adder->tracefs.path);
	install_all(adder, new_events >= PROGRESS_FROM);
	return NULL;
}

static const char *add(struct adder *adder)
{
	const struct plan *plan = adder->plan;

	must(tracefs_open(&adder->tracefs, true));
	for (size_t i = 0; adder->query->enables && i < plan->probed_count; i++)
		file_invite_breakpoints(&plan->probed[i].target->file,
					plan->probed[i].target->elf.word_size);
	batch_begin(&adder->tracefs);

	const char *err = add_under_lock(adder);

	batch_end(&adder->tracefs);
	for (size_t i = 0; !err && i < plan->event_count; i++)
		if (plan->events[i].is_installed)
			print_event(adder, &plan->events[i]);
	batch_obey_signal();
	return err;
}

/* Warns of the fetches that the kernel may show wrongly, and that only a run can correct. */
static void warn_of_values(const struct plan *plan)
{
	const struct fetch *nested = NULL, *halved = NULL;

	for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		const struct abi *abi = abi_of(&site->target->elf);

		for (size_t i = 0; i < site->fetches->count; i++) {
			const struct fetch *fetch = &site->fetches->items[i];
			bool is_string_array = fetch->type.is_string && fetch->type.is_array;

			if (!nested &&
			    fetch_fallible_reads(fetch, abi->stack_pointer) + is_string_array > 1)
				nested = fetch;
			if (abi->word_size == 4 && fetch_is_wide_result(fetch))
				halved = fetch;
		}
	}
	if (nested)
		report_warning(
			"%s",
			fetch_blame(
				nested,
				"if a pointer on the way cannot be read, an added probe shows old bytes of the buffer, perhaps another process's, or the next string; -t and -c show (fault)"));
	if (halved)
		report_warning(
			"%s",
			fetch_blame(
				halved,
				"an added probe has only the low half of a result in two registers; fetch the other register too, or use -t or -c"));
}

int command_add(const struct query *query)
{
	static struct selection selection;
	static struct adder adder;

	adder.query = query;
	adder.plan = &selection.plan;
	adder.group = query->group ? query->group : TRACEFS_DEFAULT_GROUP;
	adder.names_functions = isatty(STDOUT_FILENO);

	int status = selection_plan(&selection, query);

	if (status != EXIT_DONE)
		return status;
	warn_of_values(adder.plan);
	if (query->is_dry)
		rehearse(&adder);
	else if (!succeeds(add(&adder)) || adder.has_failed)
		return EXIT_TROUBLE;
	return EXIT_DONE;
}
