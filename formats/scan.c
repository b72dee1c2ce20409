#include "formats/scan.h"

struct span scan_slice(struct scan *scan, uint64_t size)
{
	scan->at += size;
	return span_slice(scan->bytes, scan->at - size, size);
}

uint64_t scan_number(struct scan *scan, unsigned width)
{
	scan->at += width;
	return span_uint(scan->bytes, scan->at - width, width);
}

unsigned scan_byte(struct scan *scan)
{
	return (unsigned)scan_number(scan, 1);
}
