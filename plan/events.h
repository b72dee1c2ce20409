/* The two ways to put a plan's sites into events. Call one, once; neither names them. */
#ifndef PLAN_EVENTS_H
#define PLAN_EVENTS_H

#include "plan/plan.h"

/* No event serves two points. They come by point, and then by role. */
void events_for_each_point(struct plan *plan);

/* As few as the kernel allows, in the order of their first sites. Reorders the sites. */
void events_fewest(struct plan *plan);

/* How many events, from `first` on, serve its point in one role after another: its family. */
size_t events_family_size(const struct plan *plan, size_t first);

#endif
