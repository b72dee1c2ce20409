/* What a row has seen of one value, and the aggregates that follow from that. */
#ifndef SINKS_STATS_H
#define SINKS_STATS_H

#include "run/reading.h"
#include "sinks/histogram.h"
#include "support/wide.h"

/* A value is a float in all of its readings, or in none. */
union stats_number {
	struct wide integer;
	double real;
};

/* Empty when zeroed. The owner frees the histogram's buckets. */
struct stats {
	uint64_t count, unknown_count;
	uint64_t outermost_sum; /* of a time; the owner adds to it */
	union stats_number sum, min, max;
	struct histogram histogram;
};

/* What an aggregate needs besides a count, a sum and the extremes. */
enum { KEEPS_OUTERMOST = 1, KEEPS_PERCENTILES = 2, KEEPS_LOG2 = 4 };

unsigned stats_needed_for(enum aggregate_op op);

/* Returns false for a reading that is no number. */
bool stats_add(struct stats *stats, const struct value_reading *reading, unsigned keeps);

void stats_merge(struct stats *stats, const struct stats *more, const struct named_value *value);

/* One cell of a summary. */
struct amount {
	enum { AMOUNT_NONE, AMOUNT_UNKNOWN, AMOUNT_INTEGER, AMOUNT_REAL } kind;
	unsigned decimals; /* an integer has a point before so many of its digits */
	union stats_number number;
};

struct amount stats_result(const struct stats *stats, const struct named_value *value,
			   const struct aggregate *aggregate);

/* Of one column. An amount that is none or unknown is the least. */
int amounts_compare(const struct amount *a, const struct amount *b);

#endif
