/* The records of an instance, from all its CPUs, in the order of time. */
#ifndef KERNEL_READER_H
#define KERNEL_READER_H

#include <poll.h>

#include "kernel/page.h"
#include "kernel/salvage.h"

enum { READER_EXTRA_WAITS = 4 };

struct reader {
	const struct tracefs *tracefs;
	const char *instance;
	struct page_format format;
	struct cpu_buffer *cpus, *taken_from;
	struct pollfd *waits; /* the caller's READER_EXTRA_WAITS, then one for each CPU */
	size_t cpu_count;
	uint64_t horizon;
	uint64_t loss_end; /* records may be missing from the one last given until this time */

	/* If set, is asked before each page. It gives what reader_salvage() has saved, or NULL. */
	const struct salvage *(*find_salvage)(void);
};

/* Starts zeroed. Close it either way. */
const char *reader_open(struct reader *reader, const struct tracefs *tracefs, const char *instance);
void reader_close(struct reader *reader);

/* The failure for a file of its instance. */
const char *reader_cannot_read(const struct reader *reader, const char *file, int error);

/* The instance's own clock, in nanoseconds: a time namespace shifts ours. */
const char *reader_now(const struct reader *reader, uint64_t *now);

/*
 * Begins a round, in which reader_next() gives the records up to `horizon` and then NULL. With a
 * horizon that has passed, no CPU can add an earlier record of a thread behind our back.
 */
const char *reader_catch_up(struct reader *reader, uint64_t horizon);

/* The record is valid until the next call, and NULL after a failure. */
const char *reader_next(struct reader *reader, const struct record **record);

/* Returns when a buffer is filling up, an extra wait is over, a signal comes or time runs out. */
void reader_wait(struct reader *reader, int milliseconds);

const char *reader_count_lost(const struct reader *reader, uint64_t *count);

/* Empties the buffer, for the reader of another process to go on from. Recording is off. */
const char *reader_salvage(struct reader *reader, struct salvage *salvage);

#endif
