/* Names the events of added probes: as those installed already, or else with names that are free.
 */
#ifndef PLAN_NAMING_H
#define PLAN_NAMING_H

#include "kernel/installed.h"
#include "plan/plan.h"

struct naming {
	bool by_function; /* or else the names come from each spec's pattern */
	const char *group;
	const struct installed *installed;
	const struct tracefs *tracefs;
};

/* After events_for_each_point(). Sets each event's `name` and `is_installed`. */
void naming_apply(struct plan *plan, const struct naming *naming);

#endif
