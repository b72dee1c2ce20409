/* Installs a run's plan in its instance, and removes it. */
#ifndef RUN_RECORDER_H
#define RUN_RECORDER_H

#include "kernel/instance.h"
#include "run/hits.h"

struct recorder {
	const struct instance *instance;
	const struct run_plan *run;
	struct hits *hits;
	struct event_state *states; /* by event */
	bool *is_refused;           /* by site */
	const char *refusal; /* why the last event could not be enabled, if a site is to blame */
	size_t refusal_count, refused_point_count;
	size_t line_count, done_count; /* over all events, to show progress */
	uint64_t lost_count;           /* of the hits that the kernel failed to count */
	bool has_eprobe, has_checks, is_counting;
};

void recorder_init(struct recorder *recorder, const struct instance *instance, struct hits *hits);

/*
 * Adds and enables the events, and gives `hits` their layouts. Sites that the kernel refuses are
 * reported and left out. A signal makes it fail. Remove the events either way.
 */
const char *recorder_install(struct recorder *recorder);

/*
 * Once the processes are chosen: attaches the triggers that count, where the kernel takes them.
 * Returns whether no event is left to record.
 */
bool recorder_begin_counting(struct recorder *recorder);

/* Gives their counts to the calls. Once, and before they are disabled unless they were saved. */
const char *recorder_take_counts(struct recorder *recorder, const struct salvage *salvage);

/* How many events of the run's own group are enabled, and will stay so. */
size_t recorder_enabled_count(const struct recorder *recorder);

/*
 * Each does those before it too, and may be repeated. Only the first spares the buffer, and only
 * the last can do without the instance.
 */
void recorder_disable(struct recorder *recorder);
void recorder_release(struct recorder *recorder);
const char *recorder_remove(struct recorder *recorder);

#endif
