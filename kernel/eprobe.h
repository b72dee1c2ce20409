/*
 * Reads at a return what a pointer from the entry leads to; no uprobe can do that alone. A hist
 * trigger on the entry keeps the pointer, one on the exit hands it to a synthetic event, and an
 * event probe on that copies the memory. Its record comes right after the exit's.
 */
#ifndef KERNEL_EPROBE_H
#define KERNEL_EPROBE_H

#include "tracefs.h"

/* The event probe, in the run's group. It has the pointer, the words, and a pair of checks. */
#define EPROBE_EVENT "run_result"

/* What the entry and the exits record. */
struct eprobe {
	const struct tracefs *tracefs;
	const char *run;
	const char *entry;        /* its event, in the run's group */
	const char *field_prefix; /* which a field's number follows in its name */
	unsigned pointer_field, stack_field;
	bool changes_threads; /* a call may, as in Go */
};

/* These return NULL or a message that names what the kernel lacks. Remove the relay either way. */
const char *eprobe_make(const struct eprobe *eprobe); /* and attaches it to the entry */

/* By the time of that event, the stack pointer is `popped` bytes above the entry's. */
const char *eprobe_attach_exit(const struct eprobe *eprobe, const char *event, unsigned popped);

/* After triggers_remove(). Wipes the buffer. Harmless if the run has no relay. */
void eprobe_remove(const struct tracefs *tracefs, const char *run);

#endif
