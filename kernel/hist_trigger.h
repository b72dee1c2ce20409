/*
 * Has the kernel count an event's hits by one field, with a hist trigger, and record none of them.
 * So no hit is lost, however late it is read. The instance's choice of processes holds, but neither
 * its tracing_on nor the event's filter does.
 */
#ifndef KERNEL_HIST_TRIGGER_H
#define KERNEL_HIST_TRIGGER_H

#include "kernel/instance.h"

enum { HIST_TRIGGER_MAX_KEYS = 2048 };

/* False on older kernels, which may run a uprobe's trigger for processes that were not chosen. */
bool hist_trigger_heeds_pids(void);

/* For the caller to free. `filter` may be NULL. */
char *hist_trigger_text(const char *key, const char *filter, bool is_paused);

/*
 * Has an enabled event of the run's group count in place of recording. `on_exec` resumes a paused
 * trigger, or is NULL. Returns false if the kernel cannot, and then the event goes on recording.
 * triggers.h removes it.
 */
bool hist_trigger_attach(const struct instance *instance, const char *event, const char *trigger,
			 const char *on_exec);

/* Saves the counts of all the run's events, which disarming it would lose. */
void hist_trigger_salvage(const struct run *run, const struct tracefs *tracefs,
			  struct salvage *salvage);

/*
 * Gives the count of each key that has one, as it was saved or else as it is now. Adds the hits
 * that the kernel dropped to `lost`, unless their key is known.
 */
const char *hist_trigger_read(const struct instance *instance, const char *event,
			      const struct salvage *salvage,
			      void (*take)(void *context, uint64_t key, uint64_t count),
			      void *context, uint64_t *lost);

#endif
