/* From a plan's points to its sites. */
#ifndef PLAN_SITES_H
#define PLAN_SITES_H

#include "plan/plan.h"

/* The points have their returns decided, and the plan its arguments. */
const char *sites_make(struct plan *plan);

#endif
