#include "kernel/triggers.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/instance.h"
#include "support/scratch.h"
#include "support/strview.h"

const char *triggers_set(const struct tracefs *tracefs, const char *run, const char *event,
			 const char *trigger)
{
	return tracefs_write(tracefs, trigger, INSTANCE_EVENT_FILE, run, run, event, "trigger");
}

/* A trigger without a condition would fire for every process. */
const char *triggers_await_exec(const struct tracefs *tracefs, const char *run, const char *event,
				bool awaits)
{
	return tracefs_write(tracefs,
			     scratch_text("!enable_hist:%s:%s:1 if pid > 0", run, event) + awaits,
			     INSTANCE_EVENT_FILE, run, "sched", "sched_process_exec", "trigger");
}

/* The kernel wants it spelled out as it lists it, less the state in brackets. */
void triggers_remove_from(const struct tracefs *tracefs, const char *run, const char *event)
{
	char *text = tracefs_read(tracefs, INSTANCE_EVENT_FILE, run, run, event, "trigger");
	char *state =
		text && has_prefix(text, "hist:") ? memrchr(text, ' ', strcspn(text, "\n")) : NULL;

	if (state) {
		*state = '\0';
		triggers_await_exec(tracefs, run, event, false);
		triggers_set(tracefs, run, event, scratch_text("!%s", text));
	}
	free(text);
}

static void remove_listed(const struct tracefs *tracefs, const char *run)
{
	char *names = tracefs_list(tracefs, scratch_text("instances/%s/events/%s", run, run)),
	     *rest = names;

	for (const char *event; *(event = strsep(&rest, "/"));)
		triggers_remove_from(tracefs, run, event);
	free(names);
}

/* One that keeps a variable stays for as long as another refers to it. */
void triggers_remove(const struct tracefs *tracefs, const char *run)
{
	remove_listed(tracefs, run);
	remove_listed(tracefs, run);
}
