/* -c: the sink that sums calls up by function and keys, and has a report print the result. */
#ifndef SINKS_AGGREGATE_H
#define SINKS_AGGREGATE_H

#include "output/table.h"
#include "run/run_plan.h"
#include "run/sink.h"
#include "sinks/stats.h"
#include "sinks/wall.h"

/* Past either, the calls with new keys go to one row for each function. */
enum { AGGREGATE_MAX_KEYS = 1000000, AGGREGATE_MAX_KEY_BYTES = 512 << 20 };

struct aggregate_row {
	const struct strview *label;
	uint64_t calls;
	struct span key; /* see run/packed.h; no bytes in the row for the keys past the limit */
	uint32_t number;
	struct aggregate_row *same_hash;
	struct stats stats[];
};

/* The calls of a run or an interval, summed up. */
struct aggregation {
	const struct run_plan *run;
	const struct named_value **keys;   /* as the query has them */
	const struct named_value **summed; /* for each of the query's aggregates, its value */
	size_t *stats_of;                  /* and the index of its stats */
	struct aggregate_row **rows;       /* as order.h has them */
	size_t row_count, shown_count;
	uint64_t time, elapsed; /* of the interval's end: by the clock, and since the run's start */
	struct wall_clock *wall; /* or NULL */
};

/* For one of the query's aggregates. */
struct amount aggregate_result(const struct aggregation *aggregation,
			       const struct aggregate_row *row, size_t aggregate);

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
