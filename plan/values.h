/*
 * The values of a run: what it shows, compares or groups by under one name. A value may take
 * several fetches at a site, such as a pointer and a length, and different fetches at different
 * sites. Each of those has the value's number in its `value`. Added probes have no values, only
 * fetches.
 *
 * Fetches at entries are one value if they have one name and are shown in one way, whichever spec
 * asked for them; so an s32 and a u64 are, but a number and a string are not. At returns the types
 * must be equal too, since one exit may have to fetch both. Each side has values of its own.
 */
#ifndef PLAN_VALUES_H
#define PLAN_VALUES_H

#include "plan/points.h"

struct plan_value {
	struct fetch fetch; /* of its data at one of its sites, under the name that the run shows */
	enum probe_side side;
	bool is_on_return;
	bool varies;      /* some site may lack it, or have it in another type */
	bool is_computed; /* at some site, it has a formula or is a product */
};

/* A zeroed list is empty. */
struct plan_values {
	struct plan_value *items; /* value N is items[N - 1] */
	size_t count;

	/* For plan_values_number(). */
	size_t typed_count;
	struct name_table numbers;
	struct string_pool keys;
};

/*
 * Returns the number of the value whose data this fetch reads, and adds the value if it is new.
 * `list` holds the fetch; no two of its values get one number. Returns 0 past the limit.
 */
uint16_t plan_values_number(struct plan_values *values, const struct fetch *data,
			    const struct fetch_list *list, bool is_on_return, enum probe_side side);

/* Fails if there were more values than a run can show. */
const char *plan_values_check_limit(const struct plan_values *values);

/*
 * Once all points have their fetches: puts the values in the user's order, with the entries' before
 * the returns', and renumbers the fetches of `lists` to match.
 */
void plan_values_finish(struct plan_values *values, const struct points *points,
			struct fetch_list *const *lists, size_t list_count);

/* Adds to `list` the fetches of `more` that it lacks. Fails if they read one value in two ways. */
const char *plan_values_join(const struct plan_values *values, struct fetch_list *list,
			     const struct fetch_list *more);

void plan_values_free(struct plan_values *values);

#endif
