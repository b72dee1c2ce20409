/* The sites by which a run follows each call from its entry to its return. */
#ifndef PLAN_TAILCALL_H
#define PLAN_TAILCALL_H

#include "plan/site_builder.h"

/* After the entries. */
void tailcall_add_sites(struct site_builder *builder);

#endif
