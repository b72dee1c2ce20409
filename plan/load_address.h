/*
 * Adds the sites that show where a process has loaded its files. A stack holds addresses, and /proc
 * tells which file each is in only while the process lives. So a run that shows stacks also probes
 * places that a new process passes early.
 */
#ifndef PLAN_LOAD_ADDRESS_H
#define PLAN_LOAD_ADDRESS_H

#include "plan/plan.h"

/*
 * Such a site fetches either its own address, or these three fields of each of the first entries of
 * the loader's link map. A fetch reaches that many entries where kernels allow 8 dereferences.
 */
enum { LINK_BIAS, LINK_DYNAMIC, LINK_NAME, LINK_FIELDS, LINK_MAP_ENTRIES = 6 };

/* Adds the sites, before the plan has events. */
void load_address_add_sites(struct plan *plan);

#endif
