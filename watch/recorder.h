/*
 * A run's events. Each has a location for every function, because Linux 6.12 waits for a grace
 * period whenever an event is disabled.
 */
#ifndef WATCH_RECORDER_H
#define WATCH_RECORDER_H

#include "kernel/instance.h"
#include "plan/plan.h"
#include "watch/hits.h"

struct events {
	const struct instance *instance;
	const struct plan *plan;
	const char *filter; /* or NULL */
	struct hits *hits;
	bool *is_refused; /* for each probe */
	size_t refused_count;
	char prefix[sizeof("own4294967295_")];
	unsigned added, enabled; /* a bit for each event */
};

/*
 * Adds and enables them, and tells `hits` their formats and where the filter went. Locations that
 * the kernel refuses are reported and left out. Ends the program on any other failure or a signal.
 */
void events_install(struct events *events);

/* Removing an event wipes the buffer; disabling it does not. Both may be repeated. */
void events_disable(struct events *events);
bool events_remove(struct events *events); /* reports a failure and returns false */

#endif
