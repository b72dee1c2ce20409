/* The records in one page of the kernel's ring buffer. */
#ifndef KERNEL_PAGE_H
#define KERNEL_PAGE_H

#include "kernel/format.h"
#include "support/span.h"

struct record {
	uint64_t time; /* nanoseconds */
	struct span bytes;
};

struct page {
	struct record record; /* the current one; without bytes once the page is used up */
	struct span rest;
	bool follows_loss;
};

/* Moves to the first record. The page and its records borrow `bytes`. */
void page_open(struct page *page, const struct page_format *format, const void *bytes, size_t size);
void page_advance(struct page *page);

/* Every record starts with its event's ID, two bytes of flags and the thread's ID. */
unsigned record_event(const struct record *record);
uint32_t record_thread(const struct record *record);

uint64_t record_number(const struct record *record, const struct field *field, unsigned element);

/* Without its NUL; no bytes if the kernel could not read the string. */
struct span record_string(const struct record *record, const struct field *field, unsigned element);

#endif
