/* Removes an installed event, or one of its locations, even while it is enabled. */
#ifndef KERNEL_REMOVAL_H
#define KERNEL_REMOVAL_H

#include "kernel/line.h"

/* What removal_run() writes. It lasts as any line does. */
const char *removal_line(const struct probe *probe, bool is_whole);

/*
 * The event's other locations are left enabled where they were. If it is busy, the message says who
 * probably holds it, and the cure. One that has gone fails with ENOENT.
 */
const char *removal_run(const struct tracefs *tracefs, const struct probe *probe, bool is_whole);

#endif
