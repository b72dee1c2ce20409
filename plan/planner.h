/* Compiles a query, and what its specs have matched, into a plan. */
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "plan/plan.h"

/*
 * Makes the points, values and sites, and reports what it skips or forces. `matches` has an item
 * for each of the query's specs, and the plan borrows both. Returns NULL or a whole message.
 */
const char *plan_make(struct plan *plan, const struct query *query, struct matches *matches);

#endif
