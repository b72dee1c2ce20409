#include "plan/query.h"

static const struct aggregate time_columns[] = {
	{ "total_us", AGGREGATE_OUTERMOST_SUM, VALUE_TIME, 0 },
	{ "mean_us", AGGREGATE_MEAN, VALUE_TIME, 0 },
	{ "max_us", AGGREGATE_MAX, VALUE_TIME, 0 },
};

static const struct aggregate percentile_columns[] = {
	{ "p50_us", AGGREGATE_PERCENTILE, VALUE_TIME, 50 },
	{ "p90_us", AGGREGATE_PERCENTILE, VALUE_TIME, 90 },
	{ "p99_us", AGGREGATE_PERCENTILE, VALUE_TIME, 99 },
	{ "self_us", AGGREGATE_SUM, VALUE_SELF_TIME, 0 },
};

bool query_has_local_pids(const struct query *query)
{
	return (query->command || query->pids.count) && pids_are_nested() && pids_match_proc();
}

bool query_times_calls(const struct query *query)
{
	for (size_t i = 0; i < query->spec_count; i++)
		if (spec_is_timed(&query->specs[i]))
			return true;
	return false;
}

static void add_columns(struct query *query, const struct aggregate *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*(struct aggregate *)array_add(&query->aggregates, &query->aggregate_count,
					       sizeof(*columns)) = columns[i];
}

void query_add_time_columns(struct query *query, bool with_percentiles)
{
	add_columns(query, time_columns, COUNT_OF(time_columns));
	if (with_percentiles)
		add_columns(query, percentile_columns, COUNT_OF(percentile_columns));
}
