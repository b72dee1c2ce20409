/* -c: a row for each function and key. */
#include "sinks/sinks.h"

struct count_sink {
	struct sink sink;
	struct aggregation *aggregation;
};

static struct aggregation *aggregation_of(const struct sink *sink)
{
	return ((const struct count_sink *)sink)->aggregation;
}

static struct aggregate_row *row_of(struct aggregation *aggregation, const struct call *call)
{
	uint32_t next_number = aggregation->next_number;
	struct aggregate_row *row = aggregation_row_of(aggregation, NULL, call);

	if (row->number == next_number)
		aggregation_list(aggregation, row);
	return row;
}

static bool count_begin(struct sink *sink, const struct call *call)
{
	struct aggregation *aggregation = aggregation_of(sink);

	aggregation_count(aggregation, row_of(aggregation, call), call);
	return true;
}

static bool count_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct aggregation *aggregation = aggregation_of(sink);

	/* A row that begins afresh with each interval is not made for a call that stays open. */
	if (ending == ENDING_OPEN && !aggregation->run->query->shows_only_open)
		aggregation_note_open(aggregation, call);
	else if (call->is_timed)
		aggregation_time(aggregation, row_of(aggregation, call), call);
	return true;
}

static void count_flush(struct sink *sink, uint64_t time, uint64_t elapsed)
{
	struct aggregation *aggregation = aggregation_of(sink);

	for (size_t i = 0; i < aggregation->row_count; i++)
		aggregation_disown(aggregation, NULL, aggregation->rows[i]);
	aggregation_flush(aggregation, time, elapsed);
}

struct sink *count_sink(struct aggregation *aggregation)
{
	struct count_sink *count = xcalloc(1, sizeof(*count));

	count->sink = (struct sink){ .begin = count_begin,
				     .end = count_end,
				     .flush = count_flush,
				     .needs = aggregation->needs };
	count->aggregation = aggregation;
	return &count->sink;
}
