/* Names the events of added probes: as they are installed already, or else with free names. */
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

/* Sets each event's `name` and `is_installed`. Call it after events_for_each_point(). */
void naming_apply(struct plan *plan, const struct naming *naming);

#endif
