/*
 * Adds the sites by which a run follows each call from its entry, through tail calls, to its
 * return.
 */
#ifndef PLAN_TAILCALL_H
#define PLAN_TAILCALL_H

#include "plan/site_builder.h"

/* Call it once the entries have their sites. Fails if two specs disagree about a shared exit. */
const char *tailcall_add_sites(struct site_builder *builder);

#endif
