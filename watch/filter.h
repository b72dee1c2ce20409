/* Comparisons in -w that the kernel takes, but that cannot mean what they say. */
#ifndef WATCH_FILTER_H
#define WATCH_FILTER_H

#include "plan/plan.h"

/* Fails where an unsigned value is sought below 0, and warns where that decides nothing. */
const char *filter_check(const char *filter, const struct plan *plan);

#endif
