/*
 * Has the kernel count an event's hits by one field, with a hist trigger, and record none of them.
 * So no hit is lost, however late it is read. The instance's choice of processes holds, but neither
 * its tracing_on nor the event's filter does.
 */
#ifndef KERNEL_HIST_TRIGGER_H
#define KERNEL_HIST_TRIGGER_H

#include "kernel/instance.h"

enum { HIST_TRIGGER_MAX_KEYS = 2048 };

/* Starts zeroed, but for the first two. */
struct hist_trigger {
	const struct instance *instance;
	const char *event; /* in the run's group, and enabled */
	bool is_attached;
};

/*
 * Counts from now on, or from the next exec() of a chosen process. `filter` may be NULL. Where the
 * kernel cannot, the event goes on recording.
 */
void hist_trigger_attach(struct hist_trigger *trigger, const char *key, const char *filter,
			 bool awaits_exec);

/* Saves the counts of all the run's events, which disarming it would lose. */
void hist_trigger_salvage(const struct run *run, const struct tracefs *tracefs,
			  struct salvage *salvage);

/*
 * Gives the count of each key that has one, as it was saved or else as it is now. Adds the hits
 * that the kernel dropped to `lost`, unless their key is known.
 */
const char *hist_trigger_read(const struct hist_trigger *trigger, const struct salvage *salvage,
			      void (*take)(void *context, uint64_t key, uint64_t count),
			      void *context, uint64_t *lost);

/* Its probes stay armed until then. Harmless unless it is attached. */
void hist_trigger_detach(struct hist_trigger *trigger);

#endif
