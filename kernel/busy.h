/*
 * Finds out who keeps an event armed. Most kernels from 5.4 on check that only before they delete
 * an event's last location. They free the other locations while armed, and the next hit is an oops.
 */
#ifndef KERNEL_BUSY_H
#define KERNEL_BUSY_H

#include "kernel/line.h"

/* Visits "." for the top level, then each "instances/NAME", until a visit returns a message. */
const char *busy_each_place(const struct tracefs *tracefs,
			    const char *(*visit)(void *context, const char *place), void *context);

/* An event that is about to be deleted. */
struct busy_event {
	const struct tracefs *tracefs;
	const struct probe *probe;
	char **places; /* the instances where it was enabled */
	size_t count;
};

/* Disables the probe's event everywhere, until busy_close(). Triggers and perf keep it armed. */
void busy_open(struct busy_event *busy, const struct tracefs *tracefs, const struct probe *probe);
void busy_close(struct busy_event *busy, bool enables_again);

/* Says what in tracefs keeps the event armed, and the cure; or NULL. In doubt, something does. */
const char *busy_in_tracefs(struct busy_event *busy);

#define BUSY_PERF "perf or a BPF tool probably has it open; stop that and try again"

/*
 * Says if perf keeps the event armed, which shows only in that the event cannot be enabled. So if
 * any process may be using perf, the event is enabled for a moment, in an instance that
 * busy_clean_up() removes. The caller holds tracefs_lock() until then.
 */
const char *busy_in_perf(const struct busy_event *busy);
void busy_clean_up(const struct tracefs *tracefs);

#endif
