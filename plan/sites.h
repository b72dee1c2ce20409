/* Turns a plan's points into its sites. */
#ifndef PLAN_SITES_H
#define PLAN_SITES_H

#include "plan/plan.h"

/*
 * The points must have their fetches, and their returns decided. Returns NULL or a whole message.
 */
const char *sites_make(struct plan *plan);

#endif
