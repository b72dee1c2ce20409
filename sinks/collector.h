/*
 * What the tree stage feeds. A tree can be judged only when its root has ended, so a collector
 * gathers it from the leaves up. Its BRANCHES are whatever it keeps of a call's children that have
 * ended; they start as NULL.
 */
#ifndef SINKS_COLLECTOR_H
#define SINKS_COLLECTOR_H

#include "run/sink.h"

/* The label of what `cut` adds. */
extern const struct strview collector_cut_mark;

struct collector {
	struct sink sink; /* without `begin` and `end` */

	/* Adds a call to its siblings, and takes over its children. */
	void (*add)(struct collector *collector, void **siblings, const struct call *call,
		    void *children);

	/* Marks that a call is missing among them. */
	void (*cut)(struct collector *collector, void **siblings, const struct call *call);

	/* Both take over the branches. Those to keep have just one call, a root. */
	void (*keep)(struct collector *collector, void *branches);
	void (*drop)(struct collector *collector, void *branches);

	bool is_at_limit;  /* it wants no more calls but roots */
	const char *limit; /* in words */
};

#endif
