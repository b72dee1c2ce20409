/* Puts a plan's sites into events, in one of two ways. Call one, once; neither names the events. */
#ifndef PLAN_EVENTS_H
#define PLAN_EVENTS_H

#include "plan/plan.h"

/* Makes events for added probes: none serves two points. They come by point, and then by role. */
void events_for_each_point(struct plan *plan);

/*
 * The kernel compares each new location with all of its event, but waits some 25 ms for each event
 * that goes. Their sum is least at about this size; see docs/performance.md.
 */
enum { EVENTS_CHEAPEST_SIZE = 2048 };

/* Makes as few events as `most_sites` allows, in the order of their first sites. Reorders sites. */
void events_for_run(struct plan *plan, uint32_t most_sites);

/*
 * Counts the events, from `first` on, that serve one point in one role after another. They share a
 * number, as malloc_1 and malloc_1__return do, and are installed together.
 */
size_t events_of_point(const struct plan *plan, size_t first);

#endif
