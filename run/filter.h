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

/* Starts zeroed, for none. */
struct filter {
	const char *text;
	char *kernels_text; /* passes at least the hits that we would not refuse; or NULL */
	bool is_ours;       /* to apply, since the kernel's passes more */
	bool is_on_return;
	bool names_frames;
	struct filter_step *steps;
	size_t count;
};

/*
 * Marks the values that it names. Fails where an unsigned value is sought below 0, and warns where
 * that decides nothing.
 */
const char *filter_make(struct filter *filter, const char *text, struct values *values,
			const struct plan *plan, bool knows_time);
void filter_free(struct filter *filter);

/* Leaves all of it to us. */
void filter_keep_from_kernel(struct filter *filter);

enum truth filter_judge(const struct filter *filter, const struct sighting *call);

#endif
