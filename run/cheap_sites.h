/*
 * The kernel single-steps most instructions, which costs several times as much as one that it
 * emulates. So a run moves a site along its stretch (see find/stretch.h), if all that it fetches is
 * at hand there. What is read from such a hit is as it would be at the site's own place.
 */
#ifndef RUN_CHEAP_SITES_H
#define RUN_CHEAP_SITES_H

#include "run/run_plan.h"

/* Call it once the plan has all its sites, and the run knows what each must record. */
void cheap_sites_choose(const struct run_plan *run, struct plan *plan);

#endif
