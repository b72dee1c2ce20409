/*
 * -w, in the grammar of the kernel's event filters.
 *
 * The kernel does not evaluate that grammar as people expect: it cuts a constant to the width of
 * its field, misreads some globs, and takes a failed read for a number. So it never gets the user's
 * text. It gets a translation of the comparisons that it is sure to evaluate as we do, which keeps
 * other hits out of the buffer. Unless those are all the comparisons, we judge what it lets
 * through.
 */
#ifndef RUN_FILTER_H
#define RUN_FILTER_H

#include "run/comparison.h"

/* Zeroed, it is no filter. */
struct filter {
	const char *text;
	char *kernels_text;  /* passes at least the hits that we would not refuse; or NULL */
	bool is_ours;        /* we must judge too, since the kernel's text passes more */
	enum site_role role; /* ROLE_ENTRY or ROLE_RETURN: where a call is judged */
	unsigned needs;      /* to judge it ourselves; enum sink_need */
	bool names_return;   /* or anything else that is late */
	struct filter_step *steps;
	size_t count;
};

/*
 * Parses the query's filter, and marks the values that it names.
 * Fails where an unsigned value is sought below 0, and warns where
 * that decides nothing.
 */
const char *filter_make(struct filter *filter, const struct query *query, struct values *values,
			const struct plan *plan);
void filter_free(struct filter *filter);

/* Gives the kernel no part of the filter. */
void filter_keep_from_kernel(struct filter *filter);

enum truth filter_judge(const struct filter *filter, const struct call *call);

#endif
