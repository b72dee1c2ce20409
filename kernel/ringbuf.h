/* The records of an instance, from all its CPUs, in the order of time. */
#ifndef KERNEL_RINGBUF_H
#define KERNEL_RINGBUF_H

#include <poll.h>

#include "kernel/ringbuf_page.h"
#include "kernel/salvage.h"

enum { RINGBUF_EXTRA_WAITS = 4 };

struct ringbuf {
	const struct tracefs *tracefs;
	const char *instance;
	struct page_format format;
	struct cpu_buffer *cpus, *taken_from;
	struct pollfd *waits; /* the caller's RINGBUF_EXTRA_WAITS, then one for each CPU */
	size_t cpu_count;
	uint64_t horizon;
	uint64_t loss_end; /* records may be missing from the one last given until this time */

	/* If set, is asked before each page. It gives what ringbuf_salvage() has saved, or NULL. */
	const struct salvage *(*find_salvage)(void);
};

/* Starts zeroed. Close it either way. */
const char *ringbuf_open(struct ringbuf *ringbuf, const struct tracefs *tracefs,
			 const char *instance);
void ringbuf_close(struct ringbuf *ringbuf);

/* The failure for a file of its instance. */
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

/* Empties the buffer, for the reader of another process to go on from. Recording is off. */
const char *ringbuf_salvage(struct ringbuf *ringbuf, struct salvage *salvage);

#endif
