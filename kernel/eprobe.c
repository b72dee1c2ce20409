#include "kernel/eprobe.h"

#include <stdlib.h>

#include "kernel/fetch.h"
#include "kernel/instance.h"
#include "kernel/readcheck.h"
#include "kernel/triggers.h"
#include "support/report.h"

/* A key is a thread and a stack pointer, and none is ever dropped. Each takes some 400 bytes. */
#define TABLE_SIZE "size=16384"

/* The start of a trigger, for the caller to free. */
static char *keys_of(const struct eprobe *eprobe)
{
	return xasprintf("hist:keys=%s%s%u", eprobe->changes_threads ? "" : "common_pid,",
			 eprobe->field_prefix, eprobe->stack_field);
}

char *eprobe_synthetic_line(const struct eprobe *eprobe)
{
	return xasprintf("s:%s u64 at", eprobe->run);
}

char *eprobe_line(const struct eprobe *eprobe)
{
	char *line = xasprintf("e:%s/" EPROBE_EVENT " synthetic/%s at=$at:x64", eprobe->run,
			       eprobe->run);
	AUTOFREE char *checks = readcheck_for_eprobe("$at", FETCH_MAX_COPY);

	/* An event probe takes no array. */
	for (unsigned offset = 0; offset < FETCH_MAX_COPY; offset += 8) {
		AUTOFREE char *word = xasprintf("w%u=+u%u($at):x64", offset, offset);

		text_extend(&line, " ", word);
	}
	text_extend(&line, "", checks);
	return line;
}

char *eprobe_entry_trigger(const struct eprobe *eprobe)
{
	AUTOFREE char *keys = keys_of(eprobe);

	return xasprintf("%s:kept=%s%u:" TABLE_SIZE, keys, eprobe->field_prefix,
			 eprobe->pointer_field);
}

char *eprobe_exit_trigger(const struct eprobe *eprobe, unsigned popped)
{
	AUTOFREE char *keys = keys_of(eprobe);
	AUTOFREE char *distance = popped ? xasprintf("-%u", popped) : xstrdup("");

	return xasprintf("%s%s:" TABLE_SIZE ":onmatch(%s.%s).trace(%s,$kept)", keys, distance,
			 eprobe->run, eprobe->entry, eprobe->run);
}

/* Fails with the cause alone. */
static const char *write_line(const struct tracefs *tracefs, const char *line)
{
	AUTOFREE char *command = xasprintf("%s\n", line);

	return tracefs_write(tracefs, command, "dynamic_events");
}

static const char *lacking(const char *cause, const char *feature)
{
	return cause ? failure("bytes:retval: reading a buffer at the return needs %s, which this kernel lacks: %s",
			       feature, cause)
		     : NULL;
}

const char *eprobe_define(const struct tracefs *tracefs, const char *synthetic_line,
			  const char *line)
{
	const char *err = lacking(write_line(tracefs, synthetic_line),
				  "hist triggers and synthetic events (CONFIG_HIST_TRIGGERS)");

	return err ? err : lacking(write_line(tracefs, line), "event probes (Linux 5.15)");
}

const char *eprobe_attach(const struct tracefs *tracefs, const char *run, const char *event,
			  const char *trigger, bool is_entry)
{
	return lacking(triggers_set(tracefs, run, event, trigger),
		       is_entry ? "hist triggers (CONFIG_HIST_TRIGGERS)"
				: "the actions and constants of hist triggers (Linux 5.16)");
}

/* The synthetic event is the first to come and the last to go. */
void eprobe_remove(const struct tracefs *tracefs, const char *run)
{
	AUTOFREE char *format = tracefs_read(tracefs, "events/synthetic/%s/format", run);

	if (!format)
		return;

	AUTOFREE char *eprobe = xasprintf("-:%s/" EPROBE_EVENT, run);
	AUTOFREE char *synthetic = xasprintf("-:synthetic/%s", run);

	tracefs_write(tracefs, "0", INSTANCE_EVENT_FILE, run, run, EPROBE_EVENT, "enable");
	write_line(tracefs, eprobe);
	write_line(tracefs, synthetic);
}
