/* Removes an installed event, or one of its locations, even while it is enabled. */
#ifndef KERNEL_REMOVAL_H
#define KERNEL_REMOVAL_H

#include "kernel/installed.h"

/* For the caller to free. */
char *removal_command(const struct installed *probe, bool is_whole);

/* Returns 0 or an errno. The event's other locations are left enabled where they were. */
int removal_run(const struct tracefs *tracefs, const struct installed *probe, bool is_whole);

/* After EBUSY: who probably holds the event, and the cure. */
const char *removal_obstacle(const struct tracefs *tracefs, const struct installed *probe);

#endif
