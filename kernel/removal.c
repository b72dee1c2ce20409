#include "kernel/removal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/report.h"

/* The places where an event was enabled: "." for the top level, or "instances/NAME". */
struct places {
	char **paths;
	size_t count;
};

/* set_event also reaches an event that has no directory, such as one named "enable". */
static void switch_event(const struct tracefs *tracefs, const struct probe *probe,
			 const char *place, bool on)
{
	char *command = format_text("%s%s:%s\n", on ? "" : "!", probe->group, probe->event);

	tracefs_write(tracefs, command, "%s/set_event", place);
	free(command);
}

static char *next_place(const char **instances)
{
	const char *name = *instances, *end = strchr(name, '/');

	if (!end)
		return NULL;
	*instances = end + 1;
	return format_text("instances/%.*s", (int)(end - name), name);
}

static struct places disable_everywhere(const struct tracefs *tracefs, const struct probe *probe)
{
	char *names = tracefs_list(tracefs, "instances");
	const char *instances = names;
	struct places places = { 0 };

	for (char *place = format_text("."); place; place = next_place(&instances)) {
		char *state = tracefs_read(tracefs, "%s/events/%s/%s/enable", place, probe->group,
					   probe->event);

		if (!state || state[0] == '1')
			switch_event(tracefs, probe, place, false);
		if (state && state[0] == '1') {
			places.paths = grow(places.paths, places.count, sizeof(char *));
			places.paths[places.count++] = place;
		} else {
			free(place);
		}
		free(state);
	}
	free(names);
	return places;
}

static const char *find_obstacle(const struct tracefs *tracefs, const struct probe *probe)
{
	char *names = tracefs_list(tracefs, "instances");
	const char *instances = names, *holder = NULL;

	for (char *place = format_text("."); place; place = next_place(&instances)) {
		char *directory = format_text("%s/events/%s/%s", place, probe->group, probe->event);
		char *triggers = tracefs_read(tracefs, "%s/trigger", directory);
		char *state = tracefs_read(tracefs, "%s/enable", directory);

		if (triggers && *triggers && *triggers != '#')
			holder = failure(
				"it has a trigger; write it with a leading ! to %s/%s/trigger",
				tracefs->path, directory + (place[0] == '.' ? 2 : 0));
		else if (!holder && state && strchr(state, '*'))
			holder = "another event's trigger enables it; remove that trigger";
		free(state);
		free(triggers);
		free(directory);
		free(place);
	}
	free(names);
	return holder ? holder : "perf or a BPF tool probably has it open; stop that and try again";
}

const char *removal_line(const struct probe *probe, bool is_whole)
{
	return is_whole ? line_removing_event(probe->group, probe->event)
			: line_removing_location(probe);
}

const char *removal_run(const struct tracefs *tracefs, const struct probe *probe, bool is_whole)
{
	/* Always first: older kernels would free an enabled event's locations while they are armed.
	 */
	struct places places = disable_everywhere(tracefs, probe);
	const char *cause = tracefs_command(tracefs, removal_line(probe, is_whole));
	int error = errno;

	for (size_t i = 0; i < places.count; i++) {
		if (!is_whole)
			switch_event(tracefs, probe, places.paths[i], true);
		free(places.paths[i]);
	}
	free(places.paths);
	if (error == EBUSY)
		cause = find_obstacle(tracefs, probe);
	errno = error;
	if (!cause)
		return NULL;
	return failure("%s/%s: %s: %s", probe->group, probe->event,
		       error == EBUSY ? "is busy" : "cannot be removed", cause);
}
