#include "kernel/relay.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/fetch.h"
#include "support/prefix.h"
#include "support/report.h"
#include "support/scratch.h"

#define EVENT_FILE "instances/%s/events/%s/%s/%s"

/* A key is a thread and a stack pointer, and none is ever dropped. Each takes some 400 bytes. */
#define TABLE_SIZE "size=16384"

/* These fail with the cause alone. */
static const char *define(const struct tracefs *tracefs, const char *line)
{
	return tracefs_write(tracefs, line, "dynamic_events");
}

static const char *set_trigger(const struct tracefs *tracefs, const char *run, const char *event,
			       const char *trigger)
{
	return tracefs_write(tracefs, trigger, EVENT_FILE, run, run, event, "trigger");
}

static const char *lacking(const char *cause, const char *feature)
{
	return cause ? failure("bytes:retval: reading a buffer at the return needs %s, which this kernel lacks: %s",
			       feature, cause)
		     : NULL;
}

const char *relay_make(const struct tracefs *tracefs, const char *run)
{
	const char *cause = define(tracefs, scratch_text("s:%s u64 at\n", run));

	if (cause)
		return lacking(cause, "hist triggers and synthetic events (CONFIG_HIST_TRIGGERS)");

	const char *line = scratch_text("e:%s/" RELAY_EVENT " synthetic/%s at=$at:x64", run, run);

	/* An event probe takes no array. */
	for (unsigned offset = 0; offset < FETCH_MAX_COPY; offset += 8)
		line = scratch_text("%s w%u=+u%u($at):x64", line, offset, offset);
	return lacking(define(tracefs, line), "event probes (Linux 5.15)");
}

static const char *thread_key(const struct relay *relay)
{
	return relay->changes_threads ? "" : "common_pid,";
}

const char *relay_attach_entry(const struct tracefs *tracefs, const char *run,
			       const struct relay *relay)
{
	const char *trigger = scratch_text("hist:keys=%s%s:kept=%s:" TABLE_SIZE, thread_key(relay),
					   relay->stack_field, relay->pointer_field);

	return lacking(set_trigger(tracefs, run, relay->entry, trigger),
		       "hist triggers (CONFIG_HIST_TRIGGERS)");
}

const char *relay_attach_exit(const struct tracefs *tracefs, const char *run,
			      const struct relay *relay, const char *event, unsigned popped)
{
	/* With a precision of 0, a 0 prints as nothing. */
	const char *trigger =
		scratch_text("hist:keys=%s%s%s%.0u:" TABLE_SIZE ":onmatch(%s.%s).trace(%s,$kept)",
			     thread_key(relay), relay->stack_field, popped ? "-" : "", popped, run,
			     relay->entry, run);

	return lacking(set_trigger(tracefs, run, event, trigger),
		       "the actions and constants of hist triggers (Linux 5.16)");
}

/* The kernel wants each spelled out as it lists it, less the state in brackets. */
static void remove_triggers(const struct tracefs *tracefs, const char *run)
{
	char *names = tracefs_list(tracefs, scratch_text("instances/%s/events/%s", run, run)),
	     *rest = names;

	for (const char *event; *(event = strsep(&rest, "/"));) {
		char *text = tracefs_read(tracefs, EVENT_FILE, run, run, event, "trigger");

		if (text && has_prefix(text, "hist:"))
			set_trigger(tracefs, run, event,
				    scratch_text("!%.*s", (int)strcspn(text, " "), text));
		free(text);
	}
	free(names);
}

/* The entry's stays for as long as an exit's refers to it. */
void relay_detach(const struct tracefs *tracefs, const char *run)
{
	remove_triggers(tracefs, run);
	remove_triggers(tracefs, run);
}

/* The synthetic event is the first to come and the last to go. */
void relay_remove(const struct tracefs *tracefs, const char *run)
{
	char *format = tracefs_read(tracefs, "events/synthetic/%s/format", run);

	if (!format)
		return;
	free(format);
	relay_detach(tracefs, run);
	tracefs_write(tracefs, "0", EVENT_FILE, run, run, RELAY_EVENT, "enable");
	define(tracefs, scratch_text("-:%s/" RELAY_EVENT "\n", run));
	define(tracefs, scratch_text("-:synthetic/%s\n", run));
}
