/*
 * The local IDs of tasks that ended before anyone could ask. A namespace gives out its IDs in
 * order, so they follow from the order of the births, where that is sure and no stranger's lies
 * between.
 */
#ifndef KERNEL_BIRTHS_H
#define KERNEL_BIRTHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "support/hashtable.h"

struct birth {
	uint32_t parent, child; /* global IDs of threads */
	pid_t local;            /* the child's, if it has been inferred */
};

/* What one look found: the births since the last, and then the local IDs given out since. */
struct look {
	struct birth *births; /* in the order of their records */
	size_t birth_count;
	pid_t first_id;
	size_t id_count;
	const pid_t *globals; /* for each ID; 0 if its task has gone */
	bool was_quiet;       /* no further birth was recorded until all of those were known */
};

/*
 * A fork takes its ID before it records its birth, so a look may find the ID alone. So it does of a
 * stranger, whose birth never comes. Starts zeroed; the owner frees `living.slots`.
 */
struct unborn {
	struct number_table living; /* local IDs by global ones */
	int64_t gone;               /* at most so many others await their birth */
};

/* Sets `local` in those of the look's births where it is sure. */
void births_infer(const struct look *look, struct unborn *unborn);

#endif
