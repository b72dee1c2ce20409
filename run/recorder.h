/* Has the kernel record a plan's events in a run's instance, with those that make sense of them. */
#ifndef RUN_RECORDER_H
#define RUN_RECORDER_H

#include "kernel/instance.h"
#include "run/fields.h"
#include "run/hits.h"

/* Starts zeroed, but for the first four. */
struct recorder {
	const struct instance *instance;
	const struct plan *plan; /* after events_for_run() */
	struct hits *hits;       /* with its tallies */
	bool force;

	struct recorded_event *events, *events_end;
	bool *is_refused;    /* by site */
	const char *refusal; /* why the last event could not be enabled, if a site is to blame */
	size_t refusal_count, refused_point_count;
	size_t site_count, done_count; /* over all events, to show progress */
	uint64_t lost_count;           /* of the hits that the kernel failed to count */
	bool has_eprobe, is_counting;
	struct own_fields own_fields;
};

/*
 * Adds and enables the events, and tells `hits` its sources. Sites that
 * the kernel refuses are reported and left out. A signal makes it fail. Remove them either way.
 */
const char *recorder_install(struct recorder *recorder);

/*
 * Once the processes are chosen: leaves the sites that are only counted to the kernel, if it can,
 * from now or from COMMAND's start. Tells whether those are all.
 */
bool recorder_begin_counting(struct recorder *recorder);

/* Gives their counts to `hits`. Once, and before they are disabled unless they were saved. */
const char *recorder_take_counts(struct recorder *recorder, const struct salvage *salvage);

/* How many events of the run's own group are enabled. */
size_t recorder_enabled_count(const struct recorder *recorder);

/* Whether an event of this name has one record for each trap, and is no other event's auxiliary
 * event. */
bool recorder_is_planned(const char *event);

/*
 * Each does those before it too, and may be repeated. Only the first spares the buffer, and only
 * the last can do without the instance.
 */
void recorder_disable(struct recorder *recorder);
void recorder_release(struct recorder *recorder);
const char *recorder_remove(struct recorder *recorder);

#endif
