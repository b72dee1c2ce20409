/* The records in one page of the kernel's ring buffer. */
#ifndef KERNEL_RINGBUF_PAGE_H
#define KERNEL_RINGBUF_PAGE_H

#include "kernel/format.h"
#include "support/span.h"

struct record {
	uint64_t time; /* nanoseconds */
	struct span bytes;
};

struct ringbuf_page {
	struct record record; /* the current one; without bytes once the page is used up */
	const unsigned char *next;
	size_t left; /* bytes from `next` on */
	bool follows_loss;
};

/* Moves to the first record. The page and its records borrow `bytes`. */
void ringbuf_page_open(struct ringbuf_page *page, const struct page_format *format,
		       const void *bytes, size_t size);
void ringbuf_page_advance(struct ringbuf_page *page);

/* The common fields that start every record. */
struct record_start {
	uint16_t event, flags;
	uint32_t thread;
};

static inline struct record_start record_start(const struct record *record)
{
	struct record_start start;

	memcpy(&start, record->bytes.bytes, sizeof(start));
	return start;
}

uint64_t record_number(const struct record *record, const struct field *field, unsigned element);

/* The string without its NUL; no bytes if the kernel could not read it. */
struct span record_string(const struct record *record, const struct field *field, unsigned element);

#endif
