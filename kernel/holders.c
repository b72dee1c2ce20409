#include "kernel/holders.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/perfusers.h"
#include "kernel/release.h"
#include "support/array.h"
#include "support/prefix.h"
#include "support/report.h"
#include "support/scratch.h"

/* A dead run's name, so that it goes with those if we are killed. */
#define TRIAL_INSTANCE "uprobe_run_0_00000000"
#define TRIAL_PLACE "instances/" TRIAL_INSTANCE

/* set_event also reaches an event that has no directory, such as one named "enable". */
static int switch_event(const struct tracefs *tracefs, const struct probe *probe, const char *place,
			bool on)
{
	const char *command = scratch_text("!%s:%s\n", probe->group, probe->event) + on;

	tracefs_write(tracefs, command, "%s/set_event", place);
	return errno;
}

static char *next_place(const char **instances)
{
	const char *name = *instances, *end = strchr(name, '/');

	if (!end)
		return NULL;
	*instances = end + 1;
	return format_text("instances/%.*s", (int)(end - name), name);
}

enum state { OFF, ON, TRIGGERED, HIDDEN };

/* Slow with many events, and a trigger's hold passes for ON. */
static enum state listed_state(const struct tracefs *tracefs, const struct probe *probe,
			       const char *place)
{
	char *text = tracefs_read(tracefs, "%s/set_event", place);

	if (!text)
		return errno == ENOENT || errno == ENODEV ? OFF : HIDDEN;

	const char *line = scratch_text("\n%s:%s\n", probe->group, probe->event);
	enum state state = has_prefix(text, line + 1) || strstr(text, line) ? ON : OFF;

	free(text);
	return state;
}

static enum state state_in(const struct tracefs *tracefs, const struct probe *probe,
			   const char *place)
{
	char *text =
		tracefs_read(tracefs, "%s/events/%s/%s/enable", place, probe->group, probe->event);
	enum state state = !text               ? listed_state(tracefs, probe, place)
			   : text[0] == '1'    ? ON
			   : strchr(text, '*') ? TRIGGERED
					       : OFF;

	free(text);
	return state;
}

struct holders holders_dismiss(const struct tracefs *tracefs, const struct probe *probe)
{
	char *names = tracefs_list(tracefs, "instances");
	const char *instances = names;
	struct holders holders = { 0 };

	for (char *place = format_text("."); place; place = next_place(&instances)) {
		if (state_in(tracefs, probe, place) != ON) {
			free(place);
			continue;
		}
		switch_event(tracefs, probe, place, false);
		*(char **)array_add(&holders.places, &holders.count, sizeof(char *)) = place;
	}
	free(names);
	return holders;
}

void holders_restore(const struct holders *holders, const struct tracefs *tracefs,
		     const struct probe *probe)
{
	for (size_t i = 0; i < holders->count; i++)
		switch_event(tracefs, probe, holders->places[i], true);
}

void holders_free(struct holders *holders)
{
	for (size_t i = 0; i < holders->count; i++)
		free(holders->places[i]);
	free(holders->places);
}

static const char *holder_in(const struct tracefs *tracefs, const struct probe *probe,
			     const char *place)
{
	enum state state = state_in(tracefs, probe, place);

	if (state == OFF)
		return NULL;
	if (state != TRIGGERED)
		return failure("it %s enabled in %s/%s; disable it there",
			       state == ON ? "stays" : "may be", tracefs->path,
			       place + (place[0] == '.'));

	const char *file =
		scratch_text("%s/events/%s/%s/trigger", place, probe->group, probe->event);
	char *triggers = tracefs_read(tracefs, "%s", file);
	const char *holder = "another event's trigger enables it; remove that trigger";

	if (triggers && *triggers && *triggers != '#')
		holder = failure("it has a trigger; write it with a leading ! to %s/%s",
				 tracefs->path, file + (place[0] == '.' ? 2 : 0));
	free(triggers);
	return holder;
}

const char *holders_in_tracefs(const struct tracefs *tracefs, const struct probe *probe)
{
	char *names = tracefs_list(tracefs, "instances");
	const char *instances = names, *holder = holder_in(tracefs, probe, ".");

	for (char *place; !holder && (place = next_place(&instances)); free(place))
		holder = holder_in(tracefs, probe, place);
	free(names);
	return holder;
}

/* Not at the top level: deleting an event empties each buffer where it was ever enabled. */
const char *holders_in_perf(const struct tracefs *tracefs, const struct probe *probe)
{
	if (!tracefs->is_kernels || !release_frees_armed_probes() || !perf_may_be_in_use())
		return NULL;
	tracefs_make_instance(tracefs, TRIAL_INSTANCE);

	const char *cause = tracefs_write(tracefs, "0", "%s/tracing_on", TRIAL_PLACE);

	if (cause)
		return failure("without an instance (%s), uprobe cannot tell whether perf has it",
			       cause);

	/* The kernel looks for perf before anything else can fail. */
	int error = switch_event(tracefs, probe, TRIAL_PLACE, true);

	if (!error)
		switch_event(tracefs, probe, TRIAL_PLACE, false);
	return error == EINTR ? HOLDERS_PERF : NULL;
}

void holders_clean_up(const struct tracefs *tracefs)
{
	tracefs_remove_instance(tracefs, TRIAL_INSTANCE);
}
