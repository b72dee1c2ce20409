/*
 * -w. The kernel applies a filter if it can, which keeps the other hits out of the buffer. It knows
 * neither us nor the types that only a run shows, sees nothing of a string that is too long, and
 * judges an entry or a return but not both. Such a filter is applied here, in the kernel's grammar.
 */
#ifndef WATCH_FILTER_H
#define WATCH_FILTER_H

#include "watch/values.h"

/* Starts zeroed, for none. */
struct filter {
	const char *text;
	bool is_ours; /* to apply */
	bool is_on_return;
	bool names_string, names_frames;
	struct filter_step *steps;
	size_t count;
};

/*
 * Marks the values that it names. Fails where an unsigned value is sought below 0, and warns where
 * that decides nothing. What is not understood is left for the kernel to judge, if it can.
 */
const char *filter_make(struct filter *filter, const char *text, struct values *values,
			bool knows_time);
void filter_free(struct filter *filter);

/* A value that is not known passes no comparison. */
bool filter_passes(const struct filter *filter, const struct sighting *call);

#endif
