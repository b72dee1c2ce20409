/* The two ways to put a plan's sites into events. Call one, once; neither names them. */
#ifndef PLAN_EVENTS_H
#define PLAN_EVENTS_H

#include "plan/plan.h"

/* No event serves two points. They come by point, and then by role. */
void events_for_each_point(struct plan *plan);

/*
 * The kernel compares each new location with all of its event, but waits some 25 ms for each event
 * that goes. Their sum is least at about this size; see docs/performance.md.
 */
enum { EVENTS_CHEAPEST_SIZE = 2048 };

/* As few as that size allows, in the order of their first sites. Reorders the sites. */
void events_for_run(struct plan *plan, uint32_t most_sites);

/* How many events, from `first` on, serve its point in one role after another: its family. */
size_t events_family_size(const struct plan *plan, size_t first);

#endif
