#include "kernel/triggers.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/instance.h"
#include "support/strview.h"

const char *triggers_set(const struct tracefs *tracefs, const char *run, const char *event,
			 const char *trigger)
{
	return tracefs_write(tracefs, trigger, INSTANCE_EVENT_FILE, run, run, event, "trigger");
}

const char *triggers_set_on_exec(const struct tracefs *tracefs, const char *run,
				 const char *trigger)
{
	return tracefs_write(tracefs, trigger, INSTANCE_EVENT_FILE, run, TRIGGERS_EXEC_GROUP,
			     TRIGGERS_EXEC_EVENT, "trigger");
}

/* A trigger without a condition would fire for every process. */
char *triggers_exec_text(const char *run, const char *event)
{
	return xasprintf("enable_hist:%s:%s:1 if pid > 0", run, event);
}

/* Linux 7.3 lists this key twice over, and then does not know it. */
static void mend_cpu_key(char *text)
{
	static const char key[] = "common_cpu";
	char *doubled = strstr(text, "keys=common_cpucommon_cpu:");

	if (doubled) {
		char *first = strstr(doubled, key), *second = first + strlen(key);

		memmove(first, second, strlen(second) + 1);
	}
}

/* The kernel wants the trigger spelled as it lists it, less the state in brackets. */
void triggers_remove_from(const struct tracefs *tracefs, const char *run, const char *event)
{
	AUTOFREE char *text =
		tracefs_read(tracefs, INSTANCE_EVENT_FILE, run, run, event, "trigger");

	if (!text || !has_prefix(text, "hist:"))
		return;
	mend_cpu_key(text);

	char *state = memrchr(text, ' ', strcspn(text, "\n"));

	if (!state)
		return;

	AUTOFREE char *on_exec = triggers_exec_text(run, event);
	AUTOFREE char *exec_removal = xasprintf("!%s", on_exec);
	AUTOFREE char *removal = xasprintf("!%.*s", (int)(state - text), text);

	triggers_set_on_exec(tracefs, run, exec_removal);
	triggers_set(tracefs, run, event, removal);
}

static void remove_listed(const struct tracefs *tracefs, const char *run)
{
	char *names = tracefs_list(tracefs, "instances/%s/events/%s", run, run), *rest = names;

	for (const char *event; *(event = strsep(&rest, "/"));)
		triggers_remove_from(tracefs, run, event);
	free(names);
}

/*
 * It takes two passes: a trigger that keeps a variable stays while another refers to it, and an
 * event of kernel/edgecheck.h has two.
 */
void triggers_remove(const struct tracefs *tracefs, const char *run)
{
	remove_listed(tracefs, run);
	remove_listed(tracefs, run);
}
