/*
 * Gives the points of one spec their fetch lists. Where the ABI alone places the arguments, all the
 * points of one calling convention share a list; otherwise binding.h makes a list for each site.
 */
#ifndef PLAN_FETCHES_H
#define PLAN_FETCHES_H

#include "plan/plan.h"

/* Skips the points for which argN means nothing. Returns NULL or a whole message. */
const char *fetches_place(struct plan *plan, const struct probe_spec *spec);

#endif
