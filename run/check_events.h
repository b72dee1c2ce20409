/* The auxiliary uprobes of kernel/edgecheck.h. An event has all ranges with the same edges. */
#ifndef RUN_CHECK_EVENTS_H
#define RUN_CHECK_EVENTS_H

#include "kernel/edgecheck.h"
#include "run/faults.h"

struct check_line {
	const struct site *site;
	char *text;
};

/* An auxiliary uprobe. Only its trigger arms it, so it has no records of its own. */
struct check_event {
	char name[TRACEFS_MAX_NAME + 1];
	struct edges edges;
	char *triggers[EDGE_COUNT]; /* NULL where it needs none */
	struct check_line *lines;
	size_t line_count;
};

/* Empty when zeroed. */
struct check_events {
	struct check_event *items;
	size_t count;
	char *synthetic_line; /* for dynamic_events, if there are any */
};

void check_events_make(struct check_events *events, const struct plan *plan,
		       const struct faults *faults, const char *group);
void check_events_free(struct check_events *events);

#endif
