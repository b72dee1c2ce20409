/* -c: the sink that sums calls up by function and keys, and has a report print the result. */
#ifndef SINKS_AGGREGATE_H
#define SINKS_AGGREGATE_H

#include "output/table.h"
#include "run/run_plan.h"
#include "run/sink.h"
#include "sinks/histogram.h"

/* Past either, the calls with new keys go to one row for each function. */
enum { AGGREGATE_MAX_KEYS = 1000000, AGGREGATE_MAX_KEY_BYTES = 512 << 20 };

/* What a row has seen of one value. All aggregates of that value are computed from it. */
struct stats {
	uint64_t count, sum, outermost_sum, max;
	struct histogram histogram;
};

struct aggregate_row {
	const struct strview *label;
	uint64_t calls;
	struct span key; /* see keys.h; no bytes in the row for the keys past the limit */
	uint32_t number;
	struct aggregate_row *same_hash;
	struct stats stats[];
};

/* The calls of a run or an interval, summed up. */
struct aggregation {
	const struct run_plan *run;
	const struct named_value **keys; /* as the query has them */
	size_t *stats_of;                /* for each of the query's aggregates, an index */
	struct aggregate_row **rows;     /* the most called first */
	size_t row_count;
	uint64_t elapsed; /* from the run's start to the end of the interval */
};

/* For one of the query's aggregates. Returns false if the row has no value for it. */
bool aggregate_result(const struct aggregation *aggregation, const struct aggregate_row *row,
		      size_t aggregate, uint64_t *result);

/* For a query with a histogram. */
const struct histogram *aggregate_histogram(const struct aggregate_row *row);

typedef void aggregate_report(const struct aggregation *aggregation, struct table *table);

/*
 * Makes the sink, as those of sinks.h are made. `*uses_return` tells whether it counts a call by a
 * value of its return, and so must get each beginning only at the call's end.
 */
const char *aggregate_sink(struct sink **sink, bool *uses_return, const struct run_plan *run,
			   aggregate_report *report, struct table *table);

#endif
