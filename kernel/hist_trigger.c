#include "kernel/hist_trigger.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/kernel_version.h"
#include "kernel/triggers.h"
#include "support/memory.h"

bool hist_trigger_heeds_pids(void)
{
	return !kernel_is_before("6.1");
}

char *hist_trigger_text(const char *key, const char *filter, bool is_paused)
{
	const char *pause = is_paused ? ":pause" : "";

	return filter ? xasprintf("hist:keys=%s%s if (%s)", key, pause, filter)
		      : xasprintf("hist:keys=%s%s", key, pause);
}

bool hist_trigger_attach(const struct instance *instance, const char *event, const char *trigger,
			 const char *on_exec)
{
	const struct tracefs *tracefs = &instance->tracefs;
	const char *run = instance->run.name;

	if (triggers_set(tracefs, run, event, trigger))
		return false;
	if ((on_exec && triggers_set_on_exec(tracefs, run, on_exec)) ||
	    instance_set_event(instance, run, event, "enable", "0")) {
		triggers_remove_from(tracefs, run, event);
		return false;
	}
	return true;
}

void hist_trigger_salvage(const struct run *run, const struct tracefs *tracefs,
			  struct salvage *salvage)
{
	char *names = tracefs_list(tracefs, "events/%s", run->name), *rest = names;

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
const char *hist_trigger_read(const struct instance *instance, const char *event,
			      const struct salvage *salvage,
			      void (*take)(void *context, uint64_t key, uint64_t count),
			      void *context, uint64_t *lost)
{
	struct span saved = salvage_next(salvage, event, &(size_t){ 0 });
	char *text = saved.bytes
			     ? xstrdup((const char *)saved.bytes)
			     : tracefs_read(&instance->tracefs, INSTANCE_EVENT_FILE,
					    instance->run.name, instance->run.name, event, "hist");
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
