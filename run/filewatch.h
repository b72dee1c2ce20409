/* What happens to a run's files while their probes are armed. */
#ifndef RUN_FILEWATCH_H
#define RUN_FILEWATCH_H

#include "plan/plan.h"

struct watched_file {
	const struct target *target;
	int watch;        /* inotify's, or -1 */
	int64_t birth;    /* which changes when overlayfs copies it up */
	bool is_unopened; /* no process has opened it since the watch began */
	bool is_replaced;
};

/* It lasts until the program ends. */
struct filewatch {
	int descriptor; /* readable when there is news; or -1 */
	struct watched_file *files;
	size_t count;
	const struct target *overwritten; /* its probes now lie at the offsets of other code */
};

/* With a COMMAND, also learns whether a file that it does not load at its start is ever opened. */
void filewatch_open(struct filewatch *filewatch, const struct plan *plan, bool has_command);

/* Never waits. */
void filewatch_take_news(struct filewatch *filewatch);

/* Warns once for each path that now leads to another file. inotify misses a changed link. */
void filewatch_note_replaced(struct filewatch *filewatch);

/* Zeroed if that file has no probes. */
struct watched_file filewatch_file(const struct filewatch *filewatch, const struct target *target);

#endif
