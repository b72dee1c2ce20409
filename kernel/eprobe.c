#include "kernel/eprobe.h"

#include <stdlib.h>

#include "kernel/edgecheck.h"
#include "kernel/instance.h"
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

	/* An event probe takes no array. */
	for (unsigned offset = 0; offset < FETCH_MAX_COPY; offset += 8) {
		AUTOFREE char *word = xasprintf("w%u=+u%u($at):x64", offset, offset);

		text_extend(&line, " ", word);
	}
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

const char *eprobe_write_line(const struct tracefs *tracefs, const char *line)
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
	const char *err = lacking(eprobe_write_line(tracefs, synthetic_line),
				  "hist triggers and synthetic events (CONFIG_HIST_TRIGGERS)");

	return err ? err : lacking(eprobe_write_line(tracefs, line), "event probes (Linux 5.15)");
}

const char *eprobe_attach(const struct tracefs *tracefs, const char *run, const char *event,
			  const char *trigger, bool is_entry)
{
	return lacking(triggers_set(tracefs, run, event, trigger),
		       is_entry ? "hist triggers (CONFIG_HIST_TRIGGERS)"
				: "the actions and constants of hist triggers (Linux 5.16)");
}

static void remove_one(const struct tracefs *tracefs, const char *run, const char *event)
{
	AUTOFREE char *removal = xasprintf("-:%s/%s", run, event);

	tracefs_write(tracefs, "0", INSTANCE_EVENT_FILE, run, run, event, "enable");
	eprobe_write_line(tracefs, removal);
}

static void remove_synthetic(const struct tracefs *tracefs, const char *name)
{
	AUTOFREE char *format = tracefs_read(tracefs, "events/synthetic/%s/format", name);
	AUTOFREE char *removal = xasprintf("-:synthetic/%s", name);

	if (format)
		eprobe_write_line(tracefs, removal);
}

void eprobe_remove(const struct tracefs *tracefs, const char *run)
{
	AUTOFREE char *checks = xasprintf(EDGECHECK_SYNTHETIC, run);
	char *names = tracefs_list(tracefs, "events/%s", run), *rest = names;

	for (const char *event; *(event = strsep(&rest, "/"));)
		if (has_prefix(event, EDGECHECK_EPROBE) || !strcmp(event, EPROBE_EVENT))
			remove_one(tracefs, run, event);
	remove_synthetic(tracefs, run);
	remove_synthetic(tracefs, checks);
	free(names);
}
