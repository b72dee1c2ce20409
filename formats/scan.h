/* Reads a span from front to back. What lies past its end reads as 0. */
#ifndef FORMATS_SCAN_H
#define FORMATS_SCAN_H

#include "support/span.h"

struct scan {
	struct span bytes;
	uint64_t at;
};

uint64_t scan_number(struct scan *scan, unsigned width);
unsigned scan_byte(struct scan *scan);

/* It has no bytes unless all are there. */
struct span scan_slice(struct scan *scan, uint64_t size);

#endif
