/* How each point's return is seen: by exit probes, by the kernel's return probe, or not at all. */
#ifndef PLAN_LEAVING_H
#define PLAN_LEAVING_H

#include "plan/plan.h"

/*
 * Gives the points their bodies and `has_return_probe`, or a state if they can have no return.
 * Says where -t and -c fall back on the kernel's return probe, or must do without.
 */
void leaving_decide(struct plan *plan, const struct plan_request *request);

/* Once the skipped points are gone: what the user should know about the rest in one file. */
void leaving_warn(const struct point *points, size_t count, const struct plan_request *request);

#endif
