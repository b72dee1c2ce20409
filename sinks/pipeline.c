#include "sinks/pipeline.h"

#include <stdlib.h>

#include "sinks/flame_report.h"
#include "sinks/sinks.h"
#include "sinks/summary.h"

static bool shows_a_return_alone(const struct query *query)
{
	for (size_t i = 0; i < query->spec_count; i++)
		if (!query->specs[i].entry)
			return true;
	return false;
}

static bool filters_returns(const struct run_plan *run)
{
	return run->query->filter && run->filter.role == ROLE_RETURN;
}

/* These build the chain from its end. */

/* Entry filter, defer, return filter, limit, tally. With --open, the tally precedes its stage. */
static struct sink *add_call_stages(const struct pipeline *pipeline, struct sink *sink,
				    const struct run_plan *run)
{
	const struct query *query = run->query;
	bool defers_all = filters_returns(run) || query->has_one_row ||
			  (pipeline->aggregation && pipeline->aggregation->uses_return);

	if (!query->shows_only_open)
		sink = tally_stage(sink, &run->values, pipeline->call_counts);
	if (query->max_count)
		sink = limit_stage(sink, query);
	if (filters_returns(run))
		sink = filter_stage(sink, &run->filter);
	if (query->shows_only_open)
		sink = tally_stage(open_stage(sink), &run->values, pipeline->call_counts);
	else if (defers_all || shows_a_return_alone(query))
		sink = defer_stage(sink, defers_all);
	return query->filter && !filters_returns(run) ? filter_stage(sink, &run->filter) : sink;
}

/* Tally, --open, trees. */
static struct sink *add_tree_stages(const struct pipeline *pipeline, struct collector *collector,
				    const struct run_plan *run)
{
	struct sink *sink = tree_stage(collector, run);

	return tally_stage(run->query->shows_only_open ? open_stage(sink) : sink, &run->values,
			   pipeline->call_counts);
}

/* Within, spans. */
static struct sink *add_first_stages(struct sink *sink, const struct run_plan *run)
{
	const struct query *query = run->query;

	if (query->has_spans)
		sink = span_stage(sink, run);
	else if (query->shows_only_open)
		sink->needs |= NEEDS_UNWINDS;
	return query->has_within ? within_stage(sink, run) : sink;
}

static struct sink *make_trace(const struct pipeline *pipeline, const struct run_plan *run,
			       struct table *table)
{
	const struct query *query = run->query;
	bool are_late = query->is_tree || filters_returns(run) || query->shows_only_open;
	struct sink *sink = query->format == FORMAT_TRACE ? timeline_sink(run, table, are_late)
							  : rows_sink(run, table);

	return query->is_tree ? add_tree_stages(pipeline, held_trees_collector(sink), run)
			      : add_call_stages(pipeline, sink, run);
}

static struct sink *make_count(const struct pipeline *pipeline, const struct run_plan *run)
{
	return run->query->is_tree
		       ? add_tree_stages(pipeline, chains_collector(pipeline->aggregation), run)
		       : add_call_stages(pipeline, count_sink(pipeline->aggregation), run);
}

const char *pipeline_make(struct pipeline *pipeline, const struct run_plan *run,
			  struct table *table)
{
	const struct query *query = run->query;
	const char *err = NULL;

	*pipeline = (struct pipeline){ .call_counts =
					       xcalloc(run->plan->points.count, sizeof(uint64_t)) };
	if (query->mode == MODE_COUNT && !(err = summary_check_keys(query))) {
		pipeline->aggregation = xcalloc(1, sizeof(*pipeline->aggregation));
		err = aggregation_init(
			pipeline->aggregation, run,
			query_is_flame_graph(query) ? flame_report_print : summary_print, table);
	}
	/* A name that a filter or a key uses must mean one value, but rows may show several. */
	if (err || (err = values_check_used(&run->values, query)))
		return err;
	pipeline->first =
		add_first_stages(query->mode == MODE_COUNT ? make_count(pipeline, run)
							   : make_trace(pipeline, run, table),
				 run);
	return NULL;
}

void pipeline_free(struct pipeline *pipeline)
{
	for (struct sink *sink; (sink = pipeline->first); free(sink)) {
		pipeline->first = sink->next;
		if (sink->free)
			sink->free(sink);
	}
	if (pipeline->aggregation)
		aggregation_free(pipeline->aggregation);
	free(pipeline->aggregation);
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
	if (pipeline->aggregation)
		aggregation_warn(pipeline->aggregation);
}

void pipeline_take_lost_count(const struct pipeline *pipeline, uint64_t time, uint64_t count)
{
	if (pipeline->aggregation)
		pipeline->aggregation->lost_count = count;
	sink_chain_tell(pipeline->first, &(struct news){ NEWS_LOST_COUNT, time, .count = count });
}
