/* How each point's return is seen: by exit probes, by the kernel's return probe, or not at all. */
#ifndef PLAN_RETPROBE_H
#define PLAN_RETPROBE_H

#include "plan/plan.h"

/*
 * Gives the points their bodies, call sites and `has_uretprobe`, or a state if they can have no
 * return. Says which get exits for want of proof, and which a run cannot time.
 */
void retprobe_decide(struct plan *plan);

/* Of the points whose calls may leave unseen, names those that are wanted, with the cause. */
void retprobe_warn_of_untimed(const struct points *points,
			      bool (*is_wanted)(const struct point *point, void *context),
			      void *context);

/* Once the skipped points are gone: what the user should know of the added probes in one file. */
void retprobe_warn_of_added(const struct point *points, size_t count);

#endif
