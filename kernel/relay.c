#include "kernel/relay.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/fetch.h"
#include "support/prefix.h"
#include "support/report.h"
#include "support/roll.h"

#define EVENT_FILE "instances/%s/events/%s/%s/%s"

/* A key is a thread and a stack pointer, and none is ever dropped. Each takes some 400 bytes. */
#define TABLE_SIZE "size=16384"

/* These take over the text, and fail with the cause alone. */
static const char *define(const struct tracefs *tracefs, char *line)
{
	const char *cause = tracefs_write(tracefs, line, "dynamic_events");

	free(line);
	return cause;
}

static const char *set_trigger(const struct tracefs *tracefs, const char *run, const char *event,
			       char *trigger)
{
	const char *cause = tracefs_write(tracefs, trigger, EVENT_FILE, run, run, event, "trigger");

	free(trigger);
	return cause;
}

static const char *lacking(const char *cause, const char *feature)
{
	return cause ? failure("bytes:retval: reading a buffer at the return needs %s, which this kernel lacks: %s",
			       feature, cause)
		     : NULL;
}

const char *relay_make(const struct tracefs *tracefs, const char *run)
{
	const char *cause = define(tracefs, format_text("s:%s u64 at\n", run));

	if (cause)
		return lacking(cause, "hist triggers and synthetic events (CONFIG_HIST_TRIGGERS)");

	char *line = format_text("e:%s/" RELAY_EVENT " synthetic/%s at=$at:x64", run, run);
	char word[sizeof("w4294967295=+u4294967295($at):x64")];

	/* An event probe takes no array. */
	for (unsigned offset = 0; offset < FETCH_MAX_COPY; offset += 8) {
		sprintf(word, "w%u=+u%u($at):x64", offset, offset);
		text_extend(&line, " ", word);
	}
	return lacking(define(tracefs, line), "event probes (Linux 5.15)");
}

static const char *thread_key(const struct relay *relay)
{
	return relay->changes_threads ? "" : "common_pid,";
}

const char *relay_attach_entry(const struct tracefs *tracefs, const char *run,
			       const struct relay *relay)
{
	char *trigger = format_text("hist:keys=%s%s:kept=%s:" TABLE_SIZE, thread_key(relay),
				    relay->stack_field, relay->pointer_field);

	return lacking(set_trigger(tracefs, run, relay->entry, trigger),
		       "hist triggers (CONFIG_HIST_TRIGGERS)");
}

const char *relay_attach_exit(const struct tracefs *tracefs, const char *run,
			      const struct relay *relay, const char *event, unsigned popped)
{
	/* With a precision of 0, a 0 prints as nothing. */
	char *trigger =
		format_text("hist:keys=%s%s%s%.0u:" TABLE_SIZE ":onmatch(%s.%s).trace(%s,$kept)",
			    thread_key(relay), relay->stack_field, popped ? "-" : "", popped, run,
			    relay->entry, run);

	return lacking(set_trigger(tracefs, run, event, trigger),
		       "the actions and constants of hist triggers (Linux 5.16)");
}

/* The kernel wants each spelled out as it lists it, less the state in brackets. */
static void remove_triggers(const struct tracefs *tracefs, const char *run)
{
	char *names = tracefs_list(tracefs, "instances/%s/events/%s", run, run), *rest = names;

	for (const char *event; *(event = strsep(&rest, "/"));) {
		char *text = tracefs_read(tracefs, EVENT_FILE, run, run, event, "trigger");

		if (text && has_prefix(text, "hist:"))
			set_trigger(tracefs, run, event,
				    format_text("!%.*s", (int)strcspn(text, " "), text));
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
	define(tracefs, format_text("-:%s/" RELAY_EVENT "\n", run));
	define(tracefs, format_text("-:synthetic/%s\n", run));
}
