/* What happens to a run's files while their probes are armed. */
#ifndef WATCH_GUARD_H
#define WATCH_GUARD_H

#include "plan/plan.h"

struct guarded_file {
	const struct target *target;
	int watch;        /* inotify's, or -1 */
	int64_t birth;    /* which changes when overlayfs copies it up */
	bool is_unopened; /* surely, by any process, since the guard began */
	bool is_replaced;
};

/* Static: it starts zeroed, and lasts until the program ends. */
struct guard {
	int descriptor; /* readable when there is news; or -1 */
	struct guarded_file *files;
	size_t count;
	const struct target *overwritten; /* its probes now lie at the offsets of other code */
};

/* With a COMMAND, also learns whether a file that it does not load at its start is ever opened. */
void guard_open(struct guard *guard, const struct plan *plan, bool has_command);

/* Never waits. */
void guard_take_news(struct guard *guard);

/* Once for each path that has come to lead to another file. No event tells of a changed link. */
void guard_note_replaced(struct guard *guard);

/* Zeroed if that file has no probes. */
struct guarded_file guard_file(const struct guard *guard, const struct target *target);

#endif
