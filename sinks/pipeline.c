#include "sinks/pipeline.h"

#include <stdlib.h>

#include "sinks/sinks.h"
#include "sinks/summary.h"

static bool shows_a_return_alone(const struct query *query)
{
	for (size_t i = 0; i < query->spec_count; i++)
		if (!query->specs[i].entry)
			return true;
	return false;
}

/*
 * Builds the chain from its end: within, spans, entry filter, defer, return filter, limit, tally.
 * With --open, a stage for that defers, and the tally comes before it.
 */
static struct sink *add_stages(struct sink *sink, const struct run_plan *run, bool uses_return,
			       uint64_t *call_counts)
{
	const struct query *query = run->query;
	bool filters_returns = query->filter && run->filter.role == ROLE_RETURN;
	bool defers_all = filters_returns || uses_return || query->has_one_row;

	if (!query->shows_only_open)
		sink = tally_stage(sink, &run->values, call_counts);
	if (query->max_count)
		sink = limit_stage(sink, query);
	if (filters_returns)
		sink = filter_stage(sink, &run->filter);
	if (query->shows_only_open)
		sink = tally_stage(open_stage(sink), &run->values, call_counts);
	else if (defers_all || shows_a_return_alone(query))
		sink = defer_stage(sink, defers_all);
	if (query->filter && !filters_returns)
		sink = filter_stage(sink, &run->filter);
	if (query->has_spans)
		sink = span_stage(sink, run);
	else if (query->shows_only_open)
		sink->needs |= NEEDS_UNWINDS;
	return query->has_within ? within_stage(sink, run) : sink;
}

const char *pipeline_make(struct pipeline *pipeline, const struct run_plan *run,
			  struct table *table)
{
	bool uses_return = false;
	const char *err = NULL;

	*pipeline = (struct pipeline){ .call_counts =
					       xcalloc(run->plan->points.count, sizeof(uint64_t)) };
	if (run->query->mode == MODE_COUNT && !(err = summary_check_keys(run->query)))
		err = aggregate_sink(&pipeline->first, &uses_return, run, summary_print, table);
	/* A name that a filter or a key uses must mean one value, but rows may show several. */
	if (!err)
		err = values_check_used(&run->values, run->query);
	if (!err && run->query->mode == MODE_TRACE)
		pipeline->first = rows_sink(run, table);
	if (!err)
		pipeline->first =
			add_stages(pipeline->first, run, uses_return, pipeline->call_counts);
	return err;
}

void pipeline_free(struct pipeline *pipeline)
{
	for (struct sink *sink; (sink = pipeline->first); free(sink)) {
		pipeline->first = sink->next;
		if (sink->free)
			sink->free(sink);
	}
	free(pipeline->call_counts);
}

void pipeline_start(const struct pipeline *pipeline, uint64_t time)
{
	for (struct sink *sink = pipeline->first; sink; sink = sink->next)
		if (sink->start)
			sink->start(sink, time);
}

void pipeline_flush(const struct pipeline *pipeline, uint64_t time, uint64_t elapsed)
{
	for (struct sink *sink = pipeline->first; sink; sink = sink->next)
		if (sink->flush)
			sink->flush(sink, time, elapsed);
}

void pipeline_warn(const struct pipeline *pipeline)
{
	for (const struct sink *sink = pipeline->first; sink; sink = sink->next)
		if (sink->warn)
			sink->warn(sink);
}
