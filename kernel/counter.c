#include "kernel/counter.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/release.h"
#include "kernel/triggers.h"
#include "support/memory.h"
#include "support/scratch.h"

void counter_attach(struct counter *counter, const char *key, const char *filter, bool awaits_exec)
{
	const struct tracefs *tracefs = &counter->instance->tracefs;
	const char *run = counter->instance->run.name, *event = counter->event;

	/* Older kernels may run the trigger of a uprobe for processes that were not chosen. */
	if (release_is_before("6.1"))
		return;

	const char *trigger = scratch_text(filter ? "hist:keys=%s%s if (%s)" : "hist:keys=%s%s",
					   key, awaits_exec ? ":pause" : "", filter);

	counter->is_attached = !triggers_set(tracefs, run, event, trigger);
	if (counter->is_attached &&
	    ((awaits_exec && triggers_await_exec(tracefs, run, event, true)) ||
	     instance_set_event(counter->instance, run, event, "enable", "0")))
		counter_detach(counter);
}

void counter_salvage(const struct run *run, const struct tracefs *tracefs, struct salvage *salvage)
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
const char *counter_read(const struct counter *counter, const struct salvage *salvage,
			 void (*take)(void *context, uint64_t key, uint64_t count), void *context,
			 uint64_t *lost)
{
	const struct instance *instance = counter->instance;
	struct span saved = salvage_next(salvage, counter->event, &(size_t){ 0 });
	char *text = saved.bytes ? xstrdup((const char *)saved.bytes)
				 : tracefs_read(&instance->tracefs, INSTANCE_EVENT_FILE,
						instance->run.name, instance->run.name,
						counter->event, "hist");
	const char *at = text ? strrchr(text, '[') : NULL;
	const char *err =
		at ? NULL : reader_cannot_read(&instance->reader, "hist", text ? EPROTO : errno);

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

void counter_detach(struct counter *counter)
{
	if (counter->is_attached)
		triggers_remove_from(&counter->instance->tracefs, counter->instance->run.name,
				     counter->event);
	counter->is_attached = false;
}
