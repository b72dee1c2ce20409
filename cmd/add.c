#include "cmd/add.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "plan/naming.h"
#include "support/report.h"

enum { PROGRESS_FROM = 1000, PROGRESS_STEP = 100 };

struct adder {
	const struct plan *plan;
	const struct add_request *request;
	const char *group;
	struct tracefs tracefs;
	struct events *events;
	bool has_failed, names_functions;
	char *common_fault; /* the last reason that was no fault of one line */
	size_t unreported;
};

static const char *line_for(struct adder *adder, size_t index, enum probe_kind kind)
{
	const struct planned *probe = &adder->plan->probes[index];

	return line_adding(
		&(struct probe){ .is_return = kind == RETURN_PROBE,
				 .group = adder->request->group,
				 .event = adder->events[index].name[kind],
				 .location = { adder->plan->path, probe->function->offset, 0 },
				 .fetches = probe_arguments(probe, kind) });
}

static void print_lines(struct adder *adder, size_t index, bool installed_only)
{
	const struct events *events = &adder->events[index];

	for (enum probe_kind kind = ENTRY_PROBE; kind < PROBE_KINDS; kind++) {
		if (!events->name[kind] || (installed_only && !events->is_installed[kind]))
			continue;
		fputs(line_for(adder, index, kind), stdout);
		if (adder->names_functions) {
			const char *title = function_title(adder->plan->probes[index].function);

			fputs("  # ", stdout);
			print_escaped(stdout, title, strlen(title));
		}
		putchar('\n');
	}
}

static void report_refusal(struct adder *adder, size_t index, enum probe_kind kind,
			   const char *cause)
{
	int error = errno;
	const struct planned *probe = &adder->plan->probes[index];
	const char *line = line_for(adder, index, kind);
	struct kernel_complaint complaint = tracefs_complaint(&adder->tracefs, NULL, line);
	const char *reason = complaint.reason ? complaint.reason : cause;
	/* Only the name and the offset differ between lines. */
	bool is_common = complaint.reason ? error != EEXIST : error != EINVAL && error != EEXIST;

	adder->has_failed = true;
	if (is_common && adder->common_fault && strcmp(reason, adder->common_fault) == 0) {
		adder->unreported++;
	} else {
		char *object = format_text("%s (%s)", adder->events[index].name[kind],
					   function_title(probe->function));

		report_failure(tracefs_refusal(&adder->tracefs, NULL, object, line, cause));
		free(object);
		if (is_common) {
			free(adder->common_fault);
			adder->common_fault = format_text("%s", reason);
		}
	}
	free(complaint.reason);
}

static void withdraw_entry(struct adder *adder, struct events *events)
{
	const char *name = events->name[ENTRY_PROBE];
	const char *cause =
		tracefs_command(&adder->tracefs, line_removing_event(adder->group, name));

	if (cause)
		report_error("%s/%s: is left without its return probe: %s", adder->group, name,
			     cause);
	else
		events->is_installed[ENTRY_PROBE] = false;
}

/* Never half a pair. */
static bool install(struct adder *adder, size_t index)
{
	struct events *events = &adder->events[index];
	bool has_added = false;

	for (enum probe_kind kind = ENTRY_PROBE; kind < PROBE_KINDS; kind++) {
		if (!events->name[kind] || events->is_installed[kind])
			continue;

		const char *cause = tracefs_command(&adder->tracefs, line_for(adder, index, kind));

		if (cause) {
			report_refusal(adder, index, kind, cause);
			if (has_added)
				withdraw_entry(adder, events);
			return false;
		}
		has_added = events->is_installed[kind] = true;
	}
	return true;
}

static void enable(struct adder *adder, size_t index)
{
	for (enum probe_kind kind = ENTRY_PROBE; kind < PROBE_KINDS; kind++) {
		const char *name = adder->events[index].name[kind];
		const char *cause = name ? tracefs_write(&adder->tracefs, "1",
							 "events/%s/%s/enable", adder->group, name)
					 : NULL;

		if (!cause)
			continue;
		report_error("%s/%s: is added but cannot be enabled: %s", adder->group, name,
			     errno == EINTR ? "perf is using it" : cause);
		adder->has_failed = true;
	}
}

static void show_progress(size_t done, size_t total)
{
	if (done == total)
		fprintf(stderr, "%48s\r", "");
	else
		fprintf(stderr, "uprobe: adding %zu of %zu\r", done, total);
	fflush(stderr);
}

static volatile sig_atomic_t stop_signal;

static void note_signal(int number)
{
	stop_signal = number;
}

/* A signal takes effect between two probes, once stdout says what is installed. */
static void defer_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction deferred = { .sa_handler = note_signal,
				      .sa_flags = (int)(SA_RESTART | SA_RESETHAND) };

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], SIG_IGN) != SIG_IGN)
			sigaction(signals[i], &deferred, NULL);
	signal(SIGPIPE, SIG_IGN);
}

static void install_all(struct adder *adder, size_t new_events)
{
	size_t total = adder->plan->count;
	bool shows_progress =
		new_events >= PROGRESS_FROM && report_level > REPORT_QUIET && isatty(STDERR_FILENO);

	defer_signals();
	for (size_t i = 0; i < total && !stop_signal; i++) {
		if (shows_progress && i % PROGRESS_STEP == 0)
			show_progress(i, total);
		if (install(adder, i) && adder->request->enable)
			enable(adder, i);
		print_lines(adder, i, true);
	}
	if (shows_progress)
		show_progress(total, total);
	if (adder->unreported)
		report_error("%zu more lines were refused likewise", adder->unreported);
	free(adder->common_fault);
	if (stop_signal) {
		fflush(stdout);
		raise(stop_signal);
	}
}

static size_t describe_events(const struct adder *adder)
{
	size_t new_events = 0;

	for (size_t i = 0; i < adder->plan->count; i++) {
		const struct events *events = &adder->events[i];

		for (enum probe_kind kind = ENTRY_PROBE; kind < PROBE_KINDS; kind++) {
			if (!events->name[kind])
				continue;
			new_events += !events->is_installed[kind];
			if (report_level == REPORT_VERBOSE)
				report_detail("%s is %s%s", events->name[kind],
					      function_title(adder->plan->probes[i].function),
					      events->is_installed[kind] ? " (already installed)"
									 : "");
		}
	}
	return new_events;
}

static const char *carry_out(struct adder *adder)
{
	const struct plan *plan = adder->plan;
	size_t new_events = describe_events(adder);

	if (adder->request->is_dry_run) {
		if (strcmp(plan->path, plan->target->found.path) != 0)
			report_warning(
				"%s: the kernel cannot parse this path, so it is given a descriptor; "
				"these lines cannot be replayed",
				plan->target->found.path);
		for (size_t i = 0; i < plan->count; i++)
			print_lines(adder, i, false);
		return NULL;
	}
	if (new_events > ADD_MAX_UNFORCED_EVENTS && !adder->request->force)
		return failure(
			"%s: %zu events are more than the limit of 10000, and would take the kernel minutes; "
			"narrow the regexp, or use -c or -f",
			plan->target->name, new_events);
	report_detail("writing %s/uprobe_events", adder->tracefs.path);
	install_all(adder, new_events);
	return NULL;
}

int add_probes(const struct plan *plan, const struct add_request *request)
{
	struct adder adder = {
		.plan = plan,
		.request = request,
		.group = request->group ? request->group : TRACEFS_DEFAULT_GROUP,
		.names_functions = isatty(STDOUT_FILENO),
	};
	struct installed installed = { 0 };
	struct string_pool names = { 0 };
	const char *problem = tracefs_open(&adder.tracefs, !request->is_dry_run);

	if (!problem && !request->is_dry_run)
		tracefs_lock(&adder.tracefs);
	if (!problem)
		problem = installed_read(&installed, &adder.tracefs);
	if (!problem || request->is_dry_run) {
		struct naming naming = { request->pattern, adder.group, &installed,
					 &adder.tracefs };

		adder.events = events_name(plan, &naming, &names);
		problem = carry_out(&adder);
	}
	if (problem)
		report_error("%s", problem);
	free(adder.events);
	pool_free(&names);
	installed_free(&installed);
	tracefs_close(&adder.tracefs);
	return problem || adder.has_failed ? EXIT_TROUBLE : EXIT_DONE;
}
