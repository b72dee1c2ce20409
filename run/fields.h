/* What the probes of a run record: its own fields, the user's, and what an auxiliary event adds. */
#ifndef RUN_FIELDS_H
#define RUN_FIELDS_H

#include "run/run_plan.h"

/* Comes before any of the event's sites gets its fields, since they must all have the same ones. */
void fields_prepare(struct event_layout *layout, const struct run_plan *run,
		    const struct event *event);

/*
 * A site's fields in the event with that layout. The layout has its kind and piece, and learns
 * where the values are. The caller frees the items either way. A string fallback that has no string
 * fails with "".
 */
const char *fields_of_site(struct fetch_list *list, struct event_layout *layout,
			   const struct run_plan *run, const struct site *site);

/*
 * The filter that keeps a fallback out while its strings are short, for the caller to free; or
 * NULL.
 */
char *fields_fallback_filter(const struct event_layout *fallback, const struct run_plan *run);

#endif
