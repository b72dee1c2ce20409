/* What the probes of a run record: its own fields, the user's, and what an auxiliary event adds. */
#ifndef RUN_FIELDS_H
#define RUN_FIELDS_H

#include "run/hits.h"

struct own_fields {
	const struct hits *hits;
	bool bounds_strings; /* every event has them as a string fallback does, and there is no
				string fallback */
	char prefix[sizeof("own4294967295_")]; /* which a field's number follows */
};

/* Their names start in a way that the user's do not. */
struct own_fields fields_choose(const struct hits *hits, bool force);

/* Before any of the event's sites gets its fields: they must all have the same ones. */
void fields_prepare(struct event_layout *layout, const struct own_fields *own,
		    const struct event *event);

/*
 * For the event of that source, which has its kind and piece, and learns where the values are. The
 * caller frees the items either way. A string fallback that has no string fails with "".
 */
const char *fields_of_site(struct fetch_list *list, struct event_layout *layout,
			   const struct own_fields *own, const struct site *site);

/* What keeps a string fallback out while its strings are short, for the caller to free; or NULL. */
char *fields_fallback_filter(const struct event_layout *fallback, const struct own_fields *own);

#endif
