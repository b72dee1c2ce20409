/* What the probes of a run record: its own fields, the user's, and what a twin adds. */
#ifndef WATCH_FIELDS_H
#define WATCH_FIELDS_H

#include "watch/hits.h"

struct own_fields {
	const struct hits *hits;
	bool bounds_strings; /* every event has them as a spare does, and there is no spare */
	char prefix[sizeof("own4294967295_")]; /* which a field's number follows */
};

/* Their names start in a way that the user's do not. */
struct own_fields fields_choose(const struct hits *hits, bool force);

/* Before any of the event's sites gets its fields: they must all have the same ones. */
void fields_prepare(struct source *source, const struct own_fields *own, const struct event *event);

/*
 * For the event of that source, which has its kind and piece, and learns where the values are. The
 * caller frees the items either way. A spare that has no string fails with "".
 */
const char *fields_of_site(struct fetch_list *list, struct source *source,
			   const struct own_fields *own, const struct site *site);

/* What keeps a spare out while its strings are short, for the caller to free; or NULL. */
char *fields_spare_filter(const struct source *spare, const struct own_fields *own);

#endif
