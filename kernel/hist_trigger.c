#include "kernel/hist_trigger.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/kernel_version.h"
#include "kernel/triggers.h"
#include "support/memory.h"
#include "support/scratch.h"

void hist_trigger_attach(struct hist_trigger *trigger, const char *key, const char *filter,
			 bool awaits_exec)
{
	const struct tracefs *tracefs = &trigger->instance->tracefs;
	const char *run = trigger->instance->run.name, *event = trigger->event;

	/* Older kernels may run the trigger of a uprobe for processes that were not chosen. */
	if (kernel_is_before("6.1"))
		return;

	const char *command = scratch_text(filter ? "hist:keys=%s%s if (%s)" : "hist:keys=%s%s",
					   key, awaits_exec ? ":pause" : "", filter);

	trigger->is_attached = !triggers_set(tracefs, run, event, command);
	if (trigger->is_attached &&
	    ((awaits_exec && triggers_await_exec(tracefs, run, event, true)) ||
	     instance_set_event(trigger->instance, run, event, "enable", "0")))
		hist_trigger_detach(trigger);
}

void hist_trigger_salvage(const struct run *run, const struct tracefs *tracefs,
			  struct salvage *salvage)
{
	char *names = tracefs_list(tracefs, scratch_text("events/%s", run->name)), *rest = names;

	for (const char *event; *(event = strsep(&rest, "/"));) {
		char *text = tracefs_read(tracefs, INSTANCE_EVENT_FILE, run->name, run->name, event,
					  "hist");

		if (text && *text)
			salvage_add(salvage, event, text, strlen(text) + 1);
		free(text);
	}
	free(names);
}

/* After a heading that ends in "[active]": "{ NAME: KEY } hitcount: COUNT" for each, and totals. */
const char *hist_trigger_read(const struct hist_trigger *trigger, const struct salvage *salvage,
			      void (*take)(void *context, uint64_t key, uint64_t count),
			      void *context, uint64_t *lost)
{
	const struct instance *instance = trigger->instance;
	struct span saved = salvage_next(salvage, trigger->event, &(size_t){ 0 });
	char *text = saved.bytes ? xstrdup((const char *)saved.bytes)
				 : tracefs_read(&instance->tracefs, INSTANCE_EVENT_FILE,
						instance->run.name, instance->run.name,
						trigger->event, "hist");
	const char *at = text ? strrchr(text, '[') : NULL;
	const char *err =
		at ? NULL : ringbuf_cannot_read(&instance->ringbuf, "hist", text ? EPROTO : errno);

	uint64_t dropped = format_number_after(at, "Dropped:");
	const char *first = at ? strchr(at, '{') : NULL;

	/* The kernel drops a hit while another CPU adds its key. A sole key must be that one. */
	if (first && !strchr(first + 1, '{'))
		take(context, format_number_after(first, ":"), dropped);
	else
		*lost += dropped;
	while (at && (at = strchr(at + 1, '{')))
		take(context, format_number_after(at, ":"), format_number_after(at, "hitcount:"));
	free(text);
	return err;
}

void hist_trigger_detach(struct hist_trigger *trigger)
{
	if (trigger->is_attached)
		triggers_remove_from(&trigger->instance->tracefs, trigger->instance->run.name,
				     trigger->event);
	trigger->is_attached = false;
}
