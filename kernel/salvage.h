/* Copies of what the kernel forgets when a run's probes go: its counts, and pages of records. */
#ifndef KERNEL_SALVAGE_H
#define KERNEL_SALVAGE_H

#include "support/span.h"

/* Named copies in one block, for sending to another process. Starts zeroed; free `bytes`. */
struct salvage {
	unsigned char *bytes;
	size_t size, capacity;
};

/* Several copies may have the same name. */
void salvage_add(struct salvage *salvage, const char *name, const void *bytes, size_t size);

/* The next copy with that name, or no bytes. `*cursor` starts as 0. */
struct span salvage_next(const struct salvage *salvage, const char *name, size_t *cursor);

#endif
