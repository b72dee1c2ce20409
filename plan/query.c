#include "plan/query.h"

#include <stdlib.h>

#include "support/memory.h"

static const struct aggregate time_columns[] = {
	{ "total_us", AGGREGATE_OUTERMOST_SUM, .value = VALUE_TIME },
	{ "mean_us", AGGREGATE_MEAN, .value = VALUE_TIME },
	{ "max_us", AGGREGATE_MAX, .value = VALUE_TIME },
};

static const struct aggregate percentile_columns[] = {
	{ "p50_us", AGGREGATE_PERCENTILE, .value = VALUE_TIME, .percent = 50 },
	{ "p90_us", AGGREGATE_PERCENTILE, .value = VALUE_TIME, .percent = 90 },
	{ "p99_us", AGGREGATE_PERCENTILE, .value = VALUE_TIME, .percent = 99 },
};

static const struct aggregate self_column = { "self_us", AGGREGATE_SUM, .value = VALUE_SELF_TIME };

static const struct aggregate probes_column = { VALUE_PROBE_TIME, AGGREGATE_SUM,
						.value = VALUE_PROBE_TIME };

static const struct aggregate wait_columns[] = {
	{ VALUE_CPU_TIME, AGGREGATE_OUTERMOST_SUM, .value = VALUE_CPU_TIME },
	{ VALUE_RUNQ_TIME, AGGREGATE_OUTERMOST_SUM, .value = VALUE_RUNQ_TIME },
	{ VALUE_SLEEP_TIME, AGGREGATE_OUTERMOST_SUM, .value = VALUE_SLEEP_TIME },
};

/* The value's name follows each of these. */
static const struct aggregate sum_columns[] = {
	{ "sum", AGGREGATE_SUM, .is_of_sum = true },
	{ "min", AGGREGATE_MIN, .is_of_sum = true },
	{ "mean", AGGREGATE_MEAN, .is_of_sum = true },
	{ "max", AGGREGATE_MAX, .is_of_sum = true },
};

bool query_has_local_pids(const struct query *query)
{
	return (query->command || chosen_has_any(&query->chosen)) && pids_are_nested() &&
	       pids_match_proc();
}

bool query_times_calls(const struct query *query)
{
	for (size_t i = 0; i < query->spec_count; i++)
		if (query->specs[i].side == SIDE_MAIN && spec_is_timed(&query->specs[i]))
			return true;
	return query->has_spans;
}

/* Takes over the name. --sum us repeats two of the columns of timed calls, which are left out. */
static void add_column(struct query *query, struct aggregate aggregate, char *name)
{
	for (size_t i = 0; i < query->aggregate_count; i++) {
		if (!strcmp(query->aggregates[i].column, name)) {
			free(name);
			return;
		}
	}
	aggregate.column = name;
	*(struct aggregate *)array_add(&query->aggregates, &query->aggregate_count,
				       sizeof(aggregate)) = aggregate;
}

static void add_columns(struct query *query, const struct aggregate *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_column(query, columns[i], xstrdup(columns[i].column));
}

void query_add_columns(struct query *query, bool with_percentiles)
{
	bool has_times = query_times_calls(query) && !query->histogram;

	if (has_times)
		add_columns(query, time_columns, COUNT_OF(time_columns));
	if (with_percentiles)
		add_columns(query, percentile_columns, COUNT_OF(percentile_columns));
	if (has_times && (with_percentiles || query->is_tree || query_is_flame_graph(query)))
		add_columns(query, &self_column, 1);
	if (has_times && query->is_tree)
		add_columns(query, &probes_column, 1);
	if (has_times && query->shows_waits)
		add_columns(query, wait_columns, COUNT_OF(wait_columns));
	for (size_t i = 0; i < query->sum_count; i++) {
		for (size_t k = 0; k < COUNT_OF(sum_columns); k++) {
			struct aggregate aggregate = sum_columns[k];

			aggregate.value = query->sums[i];
			add_column(query, aggregate,
				   xasprintf("%s_%s", aggregate.column, aggregate.value));
		}
	}
}

void query_free_columns(struct query *query)
{
	for (size_t i = 0; i < query->aggregate_count; i++)
		free((void *)query->aggregates[i].column);
	free(query->aggregates);
}
