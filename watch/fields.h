/* What the probes of a run record: its own fields, and then the user's. */
#ifndef WATCH_FIELDS_H
#define WATCH_FIELDS_H

#include "plan/plan.h"

struct own_fields {
	unsigned count; /* of hits.h's FIELD_ values */
	char prefix[sizeof("own4294967295_")];
};

/* Their names start in a way that neither the user's nor the filter, which may be NULL, have. */
struct own_fields fields_choose(const struct plan *plan, const char *filter, unsigned count);

/* Adds the user's fetches, under the names that the run gives them. */
void fields_add_users(struct fetch_list *list, const struct fetch_list *users);

/* The caller frees the items either way. */
const char *fields_of_site(struct fetch_list *list, const struct own_fields *own,
			   const struct site *site, size_t site_number);

/* "NAME=? ..." for the values that a return has, for the caller to free. */
char *fields_unseen(const struct plan *plan);

#endif
