/* Removes an installed event, or one of its locations, even while it is enabled. */
#ifndef KERNEL_REMOVAL_H
#define KERNEL_REMOVAL_H

#include "kernel/installed.h"

/* For the caller to free. */
char *removal_command(const struct installed *probe, bool is_whole);

/*
 * The event's other locations are left enabled where they were. If it is busy, the message says who
 * probably holds it, and the cure. One that has gone fails with ENOENT.
 */
const char *removal_run(const struct tracefs *tracefs, const struct installed *probe,
			bool is_whole);

#endif
