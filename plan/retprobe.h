/* Decides how each point's return is seen: at its exits, by a uretprobe, or not at all. */
#ifndef PLAN_RETPROBE_H
#define PLAN_RETPROBE_H

#include "plan/plan.h"

/*
 * Gives the points their `fn_cfg`, call sites and `has_uretprobe`, or a state if they can have no
 * return. Reports which get exits because a uretprobe is not proven safe, and which a run cannot
 * time.
 */
void retprobe_decide(struct plan *plan);

/* Names the wanted points whose calls may leave unseen, with the cause. */
void retprobe_warn_of_untimed(const struct points *points,
			      bool (*is_wanted)(const struct point *point, void *context),
			      void *context);

/* Warns of added probes that count loops or miss returns. Takes one file's points, none skipped. */
void retprobe_warn_of_added(const struct point *points, size_t count);

#endif
