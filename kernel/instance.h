/* A run's private tracefs instance: its buffer, and whose hits go into it. */
#ifndef KERNEL_INSTANCE_H
#define KERNEL_INSTANCE_H

#include "kernel/ringbuf.h"
#include "kernel/runs.h"

struct instance {
	struct tracefs tracefs;
	struct run run;
	uint32_t own_thread; /* our ID in the root PID namespace, the only one that tracefs knows */
	struct ringbuf ringbuf;
};

/* Sets up the instance that runs_begin() has made, with recording off. Names any file it lacks. */
const char *instance_prepare(struct instance *instance);

/* Makes and prepares an instance that runs_name_helper() has named. Remove it either way. */
const char *instance_make_helper(struct instance *instance, uint32_t buffer_kib);

/*
 * Before any event is enabled, these tell a thread's ID in the root PID namespace: the record of
 * its mark has it. Recording is then off.
 */
const char *instance_mark(const struct instance *instance);
const char *instance_read_mark(struct instance *instance, uint32_t *thread);

/* Its buffer, for a run that records hits. A wish, since memory may be short. */
void instance_enlarge(const struct instance *instance, bool has_large_records);

/* Whether recording is on, and at least so many of the run's events are enabled or counted. */
bool instance_is_recording(const struct instance *instance, uint64_t event_count);

const char *instance_set(const struct instance *instance, const char *file, const char *value);
const char *instance_set_number(const struct instance *instance, const char *file, uint32_t value);

/* The format of the path to a file of an event, from the instance's name on. */
#define INSTANCE_EVENT_FILE "instances/%s/events/%s/%s/%s"

/* Fails as tracefs_write() does. */
const char *instance_set_event(const struct instance *instance, const char *group,
			       const char *event, const char *file, const char *text);

/* Harmless on what is half made, zeroed or removed. */
const char *instance_remove(struct instance *instance);

#endif
