/*
 * A stack holds addresses, and /proc tells whose they are only while the process lives. So a run
 * that shows stacks also probes places at which a new process gives its files away.
 */
#ifndef PLAN_LOAD_ADDRESS_H
#define PLAN_LOAD_ADDRESS_H

#include "plan/plan.h"

/*
 * A landmark's one fetch is its own address. Or it has these three for each of some entries of the
 * loader's list: as many as a fetch reaches, where kernels allow 8 dereferences.
 */
enum { LINK_BIAS, LINK_DYNAMIC, LINK_NAME, LINK_FIELDS, LINK_MAP_ENTRIES = 6 };

/* Adds the sites, before the plan has events. */
void load_address_add_sites(struct plan *plan);

#endif
