#include "kernel/busy.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/kernel_version.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

/* The trial instance is named as a dead run's, so that the next run removes it if we are killed. */
#define TRIAL_INSTANCE "uprobe_run_0_00000000"
#define TRIAL_PLACE "instances/" TRIAL_INSTANCE

#define PERF_EVENT "anon_inode:[perf_event]"

/* set_event also reaches an event that has no directory, such as one named "enable". */
static int switch_event(const struct busy_event *busy, const char *place, bool on)
{
	const struct probe *probe = busy->probe;
	AUTOFREE char *command = xasprintf("%s%s:%s\n", on ? "" : "!", probe->group, probe->event);

	tracefs_write(busy->tracefs, command, "%s/set_event", place);
	return errno;
}

const char *busy_each_place(const struct tracefs *tracefs,
			    const char *(*visit)(void *context, const char *place), void *context)
{
	char *names = tracefs_list(tracefs, "instances"), *rest = names;
	const char *answer = visit(context, ".");

	for (const char *name; !answer && *(name = strsep(&rest, "/"));) {
		char *place = xasprintf("instances/%s", name);

		answer = visit(context, place);
		free(place);
	}
	free(names);
	return answer;
}

/* For the caller to free. */
static char *event_file(const struct probe *probe, const char *place, const char *name)
{
	return xasprintf("%s/events/%s/%s/%s", place, probe->group, probe->event, name);
}

enum state { OFF, ON, TRIGGERED, HIDDEN };

/* Reads the state from set_event. That is slow with many events, and shows TRIGGERED as ON. */
static enum state listed_state(const struct busy_event *busy, const char *place)
{
	const struct probe *probe = busy->probe;
	char *text = tracefs_read(busy->tracefs, "%s/set_event", place);

	if (!text)
		return errno == ENOENT || errno == ENODEV ? OFF : HIDDEN;

	AUTOFREE char *line = xasprintf("\n%s:%s\n", probe->group, probe->event);
	enum state state = has_prefix(text, line + 1) || strstr(text, line) ? ON : OFF;

	free(text);
	return state;
}

static enum state state_in(const struct busy_event *busy, const char *place)
{
	AUTOFREE char *file = event_file(busy->probe, place, "enable");
	char *text = tracefs_read(busy->tracefs, "%s", file);
	enum state state = !text               ? listed_state(busy, place)
			   : text[0] == '1'    ? ON
			   : strchr(text, '*') ? TRIGGERED
					       : OFF;

	free(text);
	return state;
}

static const char *disable_in(void *context, const char *place)
{
	struct busy_event *busy = context;

	if (state_in(busy, place) == ON) {
		switch_event(busy, place, false);
		*(char **)array_add(&busy->places, &busy->count, sizeof(char *)) = xstrdup(place);
	}
	return NULL;
}

void busy_open(struct busy_event *busy, const struct tracefs *tracefs, const struct probe *probe)
{
	*busy = (struct busy_event){ .tracefs = tracefs, .probe = probe };
	busy_each_place(tracefs, disable_in, busy);
}

void busy_close(struct busy_event *busy, bool enables_again)
{
	for (size_t i = 0; i < busy->count; i++) {
		if (enables_again)
			switch_event(busy, busy->places[i], true);
		free(busy->places[i]);
	}
	free(busy->places);
}

static const char *reason_in(void *context, const char *place)
{
	const struct busy_event *busy = context;
	const struct tracefs *tracefs = busy->tracefs;
	enum state state = state_in(busy, place);
	bool is_top_level = strcmp(place, ".") == 0;

	if (state == OFF)
		return NULL;
	if (state != TRIGGERED)
		return failure("it %s enabled in %s/%s; disable it there",
			       state == ON ? "stays" : "may be", tracefs->path,
			       is_top_level ? "" : place);

	AUTOFREE char *file = event_file(busy->probe, place, "trigger");
	char *triggers = tracefs_read(tracefs, "%s", file);
	const char *reason = "another event's trigger enables it; remove that trigger";

	if (triggers && *triggers && *triggers != '#')
		reason = failure("it has a trigger; write it with a leading ! to %s/%s",
				 tracefs->path, is_top_level ? file + strlen("./") : file);
	free(triggers);
	return reason;
}

const char *busy_in_tracefs(struct busy_event *busy)
{
	return busy_each_place(busy->tracefs, reason_in, busy);
}

/* Other errors mean only that a process ended, or closed a file, while we looked. */
static int hides_file(const char *path, int error)
{
	(void)path;
	return error != ENOENT && error != ESRCH;
}

/* Whether `test` holds for any path that matches the pattern, or some paths are hidden from us. */
static bool may_match(const char *pattern, bool (*test)(const char *path))
{
	glob_t paths = { 0 };
	int status = glob(pattern, GLOB_NOSORT, hides_file, &paths);
	bool may = status && status != GLOB_NOMATCH;

	for (size_t i = 0; !may && i < paths.gl_pathc; i++)
		may = test(paths.gl_pathv[i]);
	globfree(&paths);
	return may;
}

static bool may_be_event(const char *descriptor)
{
	AUTOFREE char *link = file_read_link(AT_FDCWD, descriptor);

	return *link ? strcmp(link, PERF_EVENT) == 0 : hides_file(descriptor, errno);
}

/* One pattern for all processes would not do: glob() skips a directory that it cannot stat. */
static bool may_have_event(const char *process)
{
	AUTOFREE char *descriptors = xasprintf("%s/fd/*", process);

	return may_match(descriptors, may_be_event);
}

/*
 * Whether any process has a perf event open; the kernel does not show which event. Also true if
 * some processes are hidden from us. Only the first call looks.
 */
static bool perf_may_be_in_use(void)
{
	static bool has_looked, answer;

	if (has_looked)
		return answer;

	AUTOFREE char *namespace = file_read_link(AT_FDCWD, "/proc/self/ns/pid");

	answer = geteuid() != 0 || strcmp(namespace, ROOT_PID_NAMESPACE) != 0 ||
		 may_match("/proc/[0-9]*", may_have_event);
	has_looked = true;
	return answer;
}

/*
 * The trial is not at the top level: deleting an event empties each buffer where it was ever
 * enabled.
 */
const char *busy_in_perf(const struct busy_event *busy)
{
	const struct tracefs *tracefs = busy->tracefs;

	if (!tracefs->is_kernels || !kernel_frees_armed_probes() || !perf_may_be_in_use())
		return NULL;
	tracefs_make_instance(tracefs, TRIAL_INSTANCE);

	const char *cause = tracefs_write(tracefs, "0", "%s/tracing_on", TRIAL_PLACE);

	if (cause)
		return failure("without an instance (%s), uprobe cannot tell whether perf has it",
			       cause);

	/* The kernel checks for perf, and fails with EINTR, before anything else can fail. */
	int error = switch_event(busy, TRIAL_PLACE, true);

	if (!error)
		switch_event(busy, TRIAL_PLACE, false);
	return error == EINTR ? BUSY_PERF : NULL;
}

void busy_clean_up(const struct tracefs *tracefs)
{
	tracefs_remove_instance(tracefs, TRIAL_INSTANCE);
}
