/* The private group and instance of a -t or -c run, and whether that run still lives. */
#ifndef KERNEL_RUNS_H
#define KERNEL_RUNS_H

#include "tracefs.h"

/* Whether a live run owns this group. */
bool runs_hold_group(const struct tracefs *tracefs, const char *group);

/*
 * Remove what dead runs left: first their instances, then their events. What is busy stays for the
 * next time. The caller holds tracefs_lock().
 */
void runs_remove_dead_instances(const struct tracefs *tracefs);
void runs_remove_dead_events(const struct tracefs *tracefs);

struct run {
	char name[TRACEFS_MAX_NAME + 1]; /* of both group and instance */
	bool has_instance;
	int claim; /* a locked file of the instance, which shows that the run lives */
};

/* Initialises the run with a new name. Creates nothing in tracefs. */
void runs_name(struct run *run);

/* A run's further instances. They have no lock, and are dead when the run is. */
enum run_helper { RUN_METER, RUN_PIDMAP, RUN_HELPERS };

void runs_name_helper(struct run *helper, const struct run *run, enum run_helper kind);

/*
 * Removes all that dead runs left, then makes the named run's instance. The caller holds
 * tracefs_lock(), and ends the run even if this fails.
 */
const char *runs_begin(struct run *run, const struct tracefs *tracefs);

/* Removes the instance, whose other files the caller has closed. Harmless if there is none. */
const char *runs_end(struct run *run, const struct tracefs *tracefs);

/*
 * These need only the run's name, so that another process can do them for it. Disarming takes out
 * every breakpoint, and loses the kernel's counts. Removing the events comes after that, and
 * empties the buffer. runs_remove() does both, and removes the instances.
 */
void runs_disarm(const struct run *run, const struct tracefs *tracefs);
void runs_remove_events(const struct run *run, const struct tracefs *tracefs);
void runs_remove(const struct run *run, const struct tracefs *tracefs);

#endif
