/*
 * The kernel single-steps most instructions, which costs several times as much as one that it
 * emulates. So a run moves an entry's site to the end of its stretch (see find/stretch.h), if all
 * that it fetches is still at hand there. What is read from such a hit is as it was at the entry.
 */
#ifndef RUN_CHEAP_SITES_H
#define RUN_CHEAP_SITES_H

#include "run/run_plan.h"

/* Call it once the plan has all its sites, and the run knows what each must record. */
void cheap_sites_choose(const struct run_plan *run, struct plan *plan);

/* Fetches what the register of that name in the unwinder's list had at the site's entry. */
struct fetch cheap_sites_unwind_register(const struct site *site, struct strview name);

#endif
