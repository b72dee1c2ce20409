#include "kernel/eprobe.h"

#include <stdlib.h>

#include "kernel/fetch.h"
#include "kernel/instance.h"
#include "kernel/readcheck.h"
#include "kernel/triggers.h"
#include "support/report.h"
#include "support/scratch.h"

/* A key is a thread and a stack pointer, and none is ever dropped. Each takes some 400 bytes. */
#define TABLE_SIZE "size=16384"

/* Fails with the cause alone. */
static const char *define(const struct tracefs *tracefs, const char *line)
{
	return tracefs_write(tracefs, line, "dynamic_events");
}

static const char *lacking(const char *cause, const char *feature)
{
	return cause ? failure("bytes:retval: reading a buffer at the return needs %s, which this kernel lacks: %s",
			       feature, cause)
		     : NULL;
}

/* The start of a trigger, which its caller goes on from. */
static const char *keys(const struct eprobe *eprobe)
{
	return scratch_text("hist:keys=%s%s%u", eprobe->changes_threads ? "" : "common_pid,",
			    eprobe->field_prefix, eprobe->stack_field);
}

const char *eprobe_make(const struct eprobe *eprobe)
{
	const char *run = eprobe->run, *line;
	const char *cause = define(eprobe->tracefs, scratch_text("s:%s u64 at\n", run));

	if (cause)
		return lacking(cause, "hist triggers and synthetic events (CONFIG_HIST_TRIGGERS)");
	line = scratch_text("e:%s/" EPROBE_EVENT " synthetic/%s at=$at:x64", run, run);
	/* An event probe takes no array. */
	for (unsigned offset = 0; offset < FETCH_MAX_COPY; offset += 8)
		line = scratch_text("%s w%u=+u%u($at):x64", line, offset, offset);

	char *checks = readcheck_for_eprobe("$at", FETCH_MAX_COPY);

	cause = define(eprobe->tracefs, scratch_text("%s%s", line, checks));
	free(checks);
	if (cause)
		return lacking(cause, "event probes (Linux 5.15)");
	line = scratch_text("%s:kept=%s%u:" TABLE_SIZE, keys(eprobe), eprobe->field_prefix,
			    eprobe->pointer_field);
	return lacking(triggers_set(eprobe->tracefs, run, eprobe->entry, line),
		       "hist triggers (CONFIG_HIST_TRIGGERS)");
}

const char *eprobe_attach_exit(const struct eprobe *eprobe, const char *event, unsigned popped)
{
	const char *run = eprobe->run, *trigger = keys(eprobe);

	if (popped)
		trigger = scratch_text("%s-%u", trigger, popped);
	trigger = scratch_text("%s:" TABLE_SIZE ":onmatch(%s.%s).trace(%s,$kept)", trigger, run,
			       eprobe->entry, run);
	return lacking(triggers_set(eprobe->tracefs, run, event, trigger),
		       "the actions and constants of hist triggers (Linux 5.16)");
}

/* The synthetic event is the first to come and the last to go. */
void eprobe_remove(const struct tracefs *tracefs, const char *run)
{
	char *format = tracefs_read(tracefs, "events/synthetic/%s/format", run);

	if (!format)
		return;
	free(format);
	tracefs_write(tracefs, "0", INSTANCE_EVENT_FILE, run, run, EPROBE_EVENT, "enable");
	define(tracefs, scratch_text("-:%s/" EPROBE_EVENT "\n", run));
	define(tracefs, scratch_text("-:synthetic/%s\n", run));
}
