/* Applies -w, and counts what it cannot judge. Initialise it as { .filter = ... }. */
#ifndef SINKS_JUDGE_H
#define SINKS_JUDGE_H

#include <inttypes.h>

#include "run/filter.h"

struct judge {
	const struct filter *filter;
	uint64_t unjudged_count;
};

static inline bool judge_passes(struct judge *judge, const struct call *call)
{
	enum truth truth = filter_judge(judge->filter, call);

	judge->unjudged_count += truth == TRUTH_UNKNOWN;
	return truth == TRUTH_YES;
}

static inline void judge_warn(const struct judge *judge, const char *noun)
{
	uint64_t count = judge->unjudged_count;

	if (count)
		report_warning("-w: %" PRIu64
			       " %s%s could not be judged, and %s left out: a value that "
			       "the filter names was unknown or cut",
			       count, noun, plural(count), count == 1 ? "is" : "are");
}

#endif
