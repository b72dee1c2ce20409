/*
 * A child process that ends a run's recording and disarms its probes: when the run asks, at -d, at
 * the budget, and when the run dies. The kernel has no way to do so, and a run may be killed or
 * stopped at any time.
 *
 * Disarming loses the kernel's counts, so the watcher saves them for the run. If the run is stopped
 * then, the watcher saves its records too, and removes its events.
 *
 * It also tunes how much of a stack is copied, so that nothing is enabled after it has disarmed.
 */
#ifndef RUN_WATCHER_H
#define RUN_WATCHER_H

#include <stdatomic.h>
#include <sys/types.h>

#include "run/meter.h"

#define WATCHER_DEATH "the watcher that guards this run has died, so the run has ended"

enum watcher_cause {
	WATCHER_DIED,
	WATCHER_ASKED,
	WATCHER_DEADLINE,
	WATCHER_BUDGET,
	WATCHER_FAILED,   /* it could not hold the run to the budget */
	WATCHER_DISABLED, /* something else has turned off the run's events, or its recording */
};

/* How the recording ended. */
struct watcher_report {
	enum watcher_cause cause;
	uint64_t time; /* by clock_now() */
	struct trap_time trap_time;
	double share; /* these three are as in struct meter */
	size_t hottest_site;
	bool blames_switches;
	char err[256];
	size_t salvage_size;
};

/* The run's side. watcher_start() fills it in. */
struct watcher {
	pid_t pid;
	int channel;              /* becomes readable when the recording has ended */
	atomic_bool *has_drained; /* shared with the child */
	bool has_report;
	struct watcher_report report;
	struct salvage salvage;
};

/* Before anything is made in tracefs, and before signals are caught. The request's run is named. */
const char *watcher_start(struct watcher *watcher, const struct meter_request *request);

/*
 * Learns the watcher's ID in the root PID namespace, so that its hits can be left out. No event may
 * be enabled yet.
 */
const char *watcher_find_thread(const struct watcher *watcher, struct instance *instance,
				uint32_t *thread);

/* The events are enabled, and only the watcher changes them until watcher_stop(). */
void watcher_begin_metering(const struct watcher *watcher, const struct instance *instance);

/* Recording is on, with so many events of the run's group. The watcher sees that it stays so. */
void watcher_expect_events(const struct watcher *watcher, size_t count);

/* As for stack_tuner_learn(). */
void watcher_tell_of_stacks(const struct watcher *watcher, unsigned needed, uint64_t shortfalls);

/* The time of -d, by clock_now(). */
void watcher_set_deadline(const struct watcher *watcher, uint64_t deadline);

/* Waits until the probes are disarmed, and takes the report. May be repeated. */
void watcher_stop(struct watcher *watcher);

/* What the watcher has taken from the buffer in the run's place, or NULL. */
const struct salvage *watcher_drained(struct watcher *watcher);

/* The run has removed what it made, and the watcher may end. May be repeated. */
void watcher_dismiss(struct watcher *watcher);

#endif
