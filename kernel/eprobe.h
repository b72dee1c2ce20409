/*
 * Reads at a return what a pointer from the entry leads to; no uprobe can do that alone. A hist
 * trigger on the entry keeps the pointer, one on the exit hands it to a synthetic event, and an
 * event probe on that copies the memory. Its record comes right after the exit's.
 */
#ifndef KERNEL_EPROBE_H
#define KERNEL_EPROBE_H

#include "tracefs.h"

/* The event probe, in the run's group. It has the pointer, then the words. */
#define EPROBE_EVENT "run_result"

/* What the entry and the exits record. */
struct eprobe {
	const char *run;
	const char *entry;        /* its event, in the run's group */
	const char *field_prefix; /* which a field's number follows in its name */
	unsigned pointer_field, stack_field;
	bool changes_threads; /* a call may return in another thread, as in Go */
};

/* The lines for dynamic_events, and the triggers. The caller frees each. */
char *eprobe_synthetic_line(const struct eprobe *eprobe);
char *eprobe_line(const struct eprobe *eprobe);
char *eprobe_entry_trigger(const struct eprobe *eprobe);

/* At this exit, the stack pointer is `popped` bytes above the entry's. */
char *eprobe_exit_trigger(const struct eprobe *eprobe, unsigned popped);

/* These write that text. A failure names what the kernel lacks. Remove the eprobe either way. */
const char *eprobe_define(const struct tracefs *tracefs, const char *synthetic_line,
			  const char *line);
const char *eprobe_attach(const struct tracefs *tracefs, const char *run, const char *event,
			  const char *trigger, bool is_entry);

/* Writes to dynamic_events. Fails with the cause alone. */
const char *eprobe_write_line(const struct tracefs *tracefs, const char *line);

/*
 * Removes all event probes and synthetic events of the run, those of kernel/edgecheck.h too. Comes
 * after triggers_remove(), and wipes the buffer. Harmless if the run has none.
 */
void eprobe_remove(const struct tracefs *tracefs, const char *run);

#endif
