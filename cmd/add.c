/* Adds a plan's probes to stay, or with -n only prints them. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/selection.h"
#include "plan/events.h"
#include "plan/naming.h"

enum { MAX_UNFORCED_EVENTS = 10000, PROGRESS_FROM = 1000, PROGRESS_STEP = 100 };

struct adder {
	struct plan *plan;
	const struct options *options;
	const char *group;
	struct tracefs tracefs;
	bool has_failed, names_functions;
	char *common_fault; /* the last reason that was no fault of one line */
	size_t unreported;
};

static const char *line_of(const struct adder *adder, const struct event *event, size_t site)
{
	struct probe probe = site_probe(&event->sites[site], adder->options->group, event->name);

	return line_adding(&probe);
}

static const char *title_of(const struct event *event)
{
	return function_title(event->sites->point->label);
}

static void print_event(const struct adder *adder, const struct event *event)
{
	for (size_t i = 0; i < event->site_count; i++) {
		fputs(line_of(adder, event, i), stdout);
		if (adder->names_functions) {
			const char *title = title_of(event);

			fputs("  # ", stdout);
			print_escaped(stdout, title, strlen(title));
		}
		putchar('\n');
	}
}

/* Right after tracefs_command() has failed, since errno tells whose fault it is. */
static void report_refusal(struct adder *adder, const struct event *event, const char *line,
			   const char *cause)
{
	int error = errno;
	struct kernel_complaint complaint = tracefs_complaint(&adder->tracefs, NULL, line);
	const char *reason = complaint.reason ? complaint.reason : cause;
	/* Only the name and the offset differ between lines. */
	bool is_common = complaint.reason ? error != EEXIST : error != EINVAL && error != EEXIST;

	adder->has_failed = true;
	if (is_common && adder->common_fault && strcmp(reason, adder->common_fault) == 0) {
		adder->unreported++;
	} else {
		char *object = format_text("%s (%s)", event->name, title_of(event));

		report_failure(tracefs_refusal(&adder->tracefs, NULL, object, line, cause));
		free(object);
		if (is_common) {
			free(adder->common_fault);
			adder->common_fault = format_text("%s", reason);
		}
	}
	free(complaint.reason);
}

/* The event counts as installed from its first line on. */
static bool write_event(struct adder *adder, struct event *event)
{
	for (size_t i = 0; i < event->site_count; i++) {
		const char *line = line_of(adder, event, i),
			   *cause = tracefs_command(&adder->tracefs, line);

		if (cause) {
			report_refusal(adder, event, line, cause);
			return false;
		}
		event->is_installed = true;
	}
	return true;
}

static void withdraw(const struct adder *adder, struct event *event)
{
	const char *cause =
		tracefs_command(&adder->tracefs, line_removing_event(adder->group, event->name));

	if (cause)
		report_error("%s/%s: is left without the function's other probes: %s", adder->group,
			     event->name, cause);
	else
		event->is_installed = false;
}

/* A point gets all its probes, or keeps just those that it had. */
static bool install(struct adder *adder, struct event *family, size_t count)
{
	bool is_new[ROLE_COUNT] = { false }, is_whole = true;

	for (size_t i = 0; is_whole && i < count; i++) {
		is_new[i] = !family[i].is_installed;
		is_whole = !is_new[i] || write_event(adder, &family[i]);
	}
	for (size_t i = 0; !is_whole && i < count; i++)
		if (is_new[i] && family[i].is_installed)
			withdraw(adder, &family[i]);
	return is_whole;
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
	size_t total = adder->plan->points.count;
	bool shows_progress =
		new_events >= PROGRESS_FROM && report_level > REPORT_QUIET && isatty(STDERR_FILENO);

	defer_signals();
	for (size_t first = 0, count, done = 0; first < adder->plan->event_count && !stop_signal;
	     first += count, done++) {
		struct event *family = &adder->plan->events[first];

		count = events_family_size(adder->plan, first);
		if (shows_progress && done % PROGRESS_STEP == 0)
			show_progress(done, total);
		if (install(adder, family, count) && adder->options->has['e'])
			for (size_t i = 0; i < count; i++)
				enable(adder, &family[i]);
		for (size_t i = 0; i < count; i++)
			if (family[i].is_installed)
				print_event(adder, &family[i]);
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

	for (size_t i = 0; i < adder->plan->event_count; i++) {
		const struct event *event = &adder->plan->events[i];

		new_events += !event->is_installed;
		if (report_level == REPORT_VERBOSE)
			report_detail("%s is %s%s", event->name, title_of(event),
				      event->is_installed ? " (already installed)" : "");
	}
	return new_events;
}

static const char *carry_out(struct adder *adder)
{
	const struct plan *plan = adder->plan;
	const struct target *target = plan->points.items->target;
	size_t new_events = describe_events(adder);

	if (adder->options->has['n']) {
		if (strcmp(plan->path, target->found.path) != 0)
			report_warning(
				"%s: the kernel cannot parse this path, so it is given a descriptor; "
				"these lines cannot be replayed",
				target->found.path);
		for (size_t i = 0; i < plan->event_count; i++)
			print_event(adder, &plan->events[i]);
		return NULL;
	}
	if (new_events > MAX_UNFORCED_EVENTS && !adder->options->has['f'])
		return failure(
			"%s: %zu events are more than the limit of 10000, and would take the kernel minutes; "
			"narrow the regexp, or use -c or -f",
			target->name, new_events);
	report_detail("writing %s/uprobe_events", adder->tracefs.path);
	install_all(adder, new_events);
	return NULL;
}

static int add_probes(struct plan *plan, const struct options *options)
{
	struct adder adder = {
		.plan = plan,
		.options = options,
		.group = options->group ? options->group : TRACEFS_DEFAULT_GROUP,
		.names_functions = isatty(STDOUT_FILENO),
	};
	struct installed installed = { 0 };
	const char *problem = tracefs_open(&adder.tracefs, !options->has['n']);

	if (!problem && !options->has['n'])
		tracefs_lock(&adder.tracefs);
	if (!problem)
		problem = installed_read(&installed, &adder.tracefs);
	if (!problem || options->has['n']) {
		struct naming naming = { options->has['s'] ? NULL : options->pattern.text,
					 adder.group, &installed, &adder.tracefs };

		events_for_each_point(plan);
		naming_apply(plan, &naming);
		problem = carry_out(&adder);
	}
	if (problem)
		report_failure(problem);
	installed_free(&installed);
	tracefs_close(&adder.tracefs);
	return problem || adder.has_failed ? EXIT_TROUBLE : EXIT_DONE;
}

int command_add(const struct options *options)
{
	struct selection selection;
	int status = selection_plan(&selection, options);

	if (status == EXIT_DONE) {
		if (options->has['e'] && !options->has['n'])
			file_invite_breakpoints(&selection.target.file);
		status = add_probes(&selection.plan, options);
	}
	selection_close(&selection);
	return status;
}
