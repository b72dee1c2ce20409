/* Gives each probe of a plan its events: those installed already, or else names that are free. */
#ifndef PLAN_NAMING_H
#define PLAN_NAMING_H

#include "kernel/installed.h"
#include "plan/plan.h"

enum probe_kind { ENTRY_PROBE, RETURN_PROBE, PROBE_KINDS };

struct events {
	const char *name[PROBE_KINDS]; /* NULL for a kind that the plan does not have */
	bool is_installed[PROBE_KINDS];
};

struct naming {
	const char *pattern; /* names come from this; if NULL, from the functions */
	const char *group;
	const struct installed *installed;
	const struct tracefs *tracefs;
};

/* One item for each probe, for the caller to free. The names last as long as `strings`. */
struct events *events_name(const struct plan *plan, const struct naming *naming,
			   struct string_pool *strings);

const struct fetch_list *probe_arguments(const struct planned *probe, enum probe_kind kind);

#endif
