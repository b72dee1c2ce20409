/* The records of an instance, from all its CPUs, in the order of time. */
#ifndef KERNEL_RINGBUF_H
#define KERNEL_RINGBUF_H

#include <poll.h>

#include "kernel/ringbuf_page.h"
#include "kernel/salvage.h"

enum { RINGBUF_EXTRA_WAITS = 5 };

/* The instance's clock is read in whole microseconds, so a record may seem this much later. */
enum { RINGBUF_ROUNDING_NS = 2000 };

struct ringbuf {
	const struct tracefs *tracefs;
	const char *instance;
	struct page_format format;
	struct cpu_buffer *cpus;
	struct cpu_buffer **due; /* those with a record for this round, as a heap by its time */
	size_t due_count;
	bool has_given;       /* the record of the first of those */
	struct pollfd *waits; /* the caller's RINGBUF_EXTRA_WAITS, then one for each CPU */
	size_t cpu_count;
	uint64_t horizon;
	uint64_t loss_end; /* records may be lost between the last one given and this time */

	/*
	 * If set, this is called before each page. It returns what ringbuf_salvage() saved, or
	 * NULL.
	 */
	const struct salvage *(*find_salvage)(void);
};

/* `ringbuf` starts zeroed. Close it even after a failure. */
const char *ringbuf_open(struct ringbuf *ringbuf, const struct tracefs *tracefs,
			 const char *instance);
void ringbuf_close(struct ringbuf *ringbuf);

/* Builds the failure for a file of the instance that cannot be read. */
const char *ringbuf_cannot_read(const struct ringbuf *ringbuf, const char *file, int error);

/* The instance's own clock, in nanoseconds: a time namespace shifts ours. */
const char *ringbuf_now(const struct ringbuf *ringbuf, uint64_t *now);

/*
 * Begins a round, in which ringbuf_next() gives the records up to `horizon` and then NULL. With a
 * horizon that has passed, no CPU can add an earlier record of a thread behind our back.
 */
const char *ringbuf_catch_up(struct ringbuf *ringbuf, uint64_t horizon);

/* The record is valid until the next call, and NULL after a failure. */
const char *ringbuf_next(struct ringbuf *ringbuf, const struct record **record);

/* Returns when a buffer is filling up, an extra wait is over, a signal comes or time runs out. */
void ringbuf_wait(struct ringbuf *ringbuf, int milliseconds);

const char *ringbuf_count_lost(const struct ringbuf *ringbuf, uint64_t *count);

/* Moves the buffer's pages into `salvage`, for another process to read. Recording must be off. */
const char *ringbuf_salvage(struct ringbuf *ringbuf, struct salvage *salvage);

#endif
