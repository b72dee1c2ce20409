/* Turns a plan's points into its sites. */
#ifndef PLAN_SITES_H
#define PLAN_SITES_H

#include "plan/plan.h"

/* The points' fetches and returns must be decided. Returns NULL or a whole message. */
const char *sites_make(struct plan *plan);

#endif
