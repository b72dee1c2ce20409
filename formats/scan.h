/* Reads a span from front to back. What lies past its end reads as 0. */
#ifndef FORMATS_SCAN_H
#define FORMATS_SCAN_H

#include "support/span.h"

struct scan {
	struct span bytes;
	uint64_t at;
};

/* The slice has no bytes unless all are there. */
static inline struct span scan_slice(struct scan *scan, uint64_t size)
{
	scan->at += size;
	return span_slice(scan->bytes, scan->at - size, size);
}

static inline uint64_t scan_number(struct scan *scan, unsigned width)
{
	scan->at += width;
	return span_uint(scan->bytes, scan->at - width, width);
}

static inline unsigned scan_byte(struct scan *scan)
{
	return (unsigned)scan_number(scan, 1);
}

#endif
