#include "sinks/aggregate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "run/nesting.h"
#include "sinks/keys.h"
#include "support/report.h"

/* What a row keeps of a value besides its count, sum and maximum. */
enum { KEEPS_OUTERMOST = 1, KEEPS_PERCENTILES = 2, KEEPS_LOG2 = 4 };

static uint64_t sum_of(const struct stats *stats, const struct aggregate *aggregate)
{
	return aggregate->op == AGGREGATE_OUTERMOST_SUM ? stats->outermost_sum : stats->sum;
}

static uint64_t mean_of(const struct stats *stats, const struct aggregate *aggregate)
{
	(void)aggregate;
	return stats->sum / stats->count;
}

static uint64_t max_of(const struct stats *stats, const struct aggregate *aggregate)
{
	(void)aggregate;
	return stats->max;
}

static uint64_t percentile_of(const struct stats *stats, const struct aggregate *aggregate)
{
	return histogram_percentile(&stats->histogram, stats->count, aggregate->percent);
}

static const struct {
	uint64_t (*result)(const struct stats *stats, const struct aggregate *aggregate);
	unsigned keeps;
} ops[AGGREGATE_OPS] = {
	[AGGREGATE_SUM] = { sum_of, 0 },
	[AGGREGATE_OUTERMOST_SUM] = { sum_of, KEEPS_OUTERMOST },
	[AGGREGATE_MEAN] = { mean_of, 0 },
	[AGGREGATE_MAX] = { max_of, 0 },
	[AGGREGATE_PERCENTILE] = { percentile_of, KEEPS_PERCENTILES },
};

/* A value that each row has stats of. A time is taken at a call's end; others as it is counted. */
struct measure {
	const struct named_value *value;
	unsigned keeps;
	uint64_t unknown_count; /* in the whole run */
};

struct aggregator {
	struct sink sink;
	struct aggregation result;
	aggregate_report *report;
	struct table *table;
	struct measure *measures;
	size_t measure_count;

	struct number_table by_hash; /* of the key, and by point */
	struct number_table counted; /* for nesting_uncounted_time() */
	struct outbuf key;
	size_t key_count, key_bytes;
	bool has_overflowed;

	/* In the whole run, of the probes that are timed. */
	uint64_t calls, timed_calls, open_calls;
	uint64_t oldest_age; /* of the open calls */
	const struct point *oldest_point;
};

bool aggregate_result(const struct aggregation *aggregation, const struct aggregate_row *row,
		      size_t aggregate, uint64_t *result)
{
	const struct aggregate *asked = &aggregation->run->query->aggregates[aggregate];
	const struct stats *stats = &row->stats[aggregation->stats_of[aggregate]];

	if (stats->count)
		*result = ops[asked->op].result(stats, asked);
	return stats->count;
}

/* The histogram's measure is added first. */
const struct histogram *aggregate_histogram(const struct aggregate_row *row)
{
	return &row->stats->histogram;
}

static struct aggregate_row *find_row(const struct aggregator *aggregator,
				      const struct point *point, struct span key, uint64_t hash)
{
	struct aggregate_row *row = number_table_get(&aggregator->by_hash, hash, point->number);

	while (row && (row->key.size != key.size ||
		       (key.size && memcmp(row->key.bytes, key.bytes, key.size) != 0)))
		row = row->same_hash;
	return row;
}

static struct aggregate_row *add_row(struct aggregator *aggregator, const struct point *point,
				     struct span key, uint64_t hash)
{
	struct aggregation *result = &aggregator->result;
	size_t size =
		sizeof(struct aggregate_row) + aggregator->measure_count * sizeof(struct stats);
	struct aggregate_row *row = xcalloc(1, size + key.size);

	if (key.size) {
		row->key = (struct span){ memcpy((char *)row + size, key.bytes, key.size), key.size,
					  false };
		aggregator->key_count++;
		aggregator->key_bytes += key.size;
	}
	row->label = &result->run->labels[point->number];
	row->number = (uint32_t)result->row_count;
	row->same_hash = number_table_get(&aggregator->by_hash, hash, point->number);
	number_table_set(&aggregator->by_hash, hash, point->number, row);
	*(struct aggregate_row **)array_add(&result->rows, &result->row_count,
					    sizeof(struct aggregate_row *)) = row;
	return row;
}

static struct aggregate_row *row_with_key(struct aggregator *aggregator, const struct point *point,
					  struct span key)
{
	uint64_t hash = hash_bytes(key.bytes, key.size);
	struct aggregate_row *row = find_row(aggregator, point, key, hash);

	if (row)
		return row;
	if (!key.size || (aggregator->key_count < AGGREGATE_MAX_KEYS &&
			  aggregator->key_bytes <= AGGREGATE_MAX_KEY_BYTES))
		return add_row(aggregator, point, key, hash);
	if (!aggregator->has_overflowed)
		report_warning("-k: past 1,000,000 keys or 512 MiB of them, the calls with new "
			       "ones are summed as (other)");
	aggregator->has_overflowed = true;
	return row_with_key(aggregator, point, (struct span){ 0 });
}

static struct aggregate_row *row_of(struct aggregator *aggregator, const struct call *call)
{
	struct outbuf *key = &aggregator->key;
	struct value_readings readings;

	key->length = 0;
	for (size_t i = 0; i < aggregator->result.run->query->key_count; i++) {
		value_read_all(&readings, aggregator->result.keys[i], call);
		keys_pack(key, &readings);
	}
	return row_with_key(aggregator, call->point,
			    (struct span){ (unsigned char *)key->bytes, key->length, false });
}

static void add_value(struct aggregator *aggregator, struct aggregate_row *row, size_t index,
		      const struct call *call)
{
	struct measure *measure = &aggregator->measures[index];
	struct value_reading reading = value_read(measure->value, call, 0);
	struct stats *stats = &row->stats[index];

	if (reading.kind <= READING_FAULT) {
		measure->unknown_count++;
		return;
	}
	stats->count++;
	stats->sum += reading.number;
	if (reading.number > stats->max)
		stats->max = reading.number;
	if (measure->keeps & KEEPS_OUTERMOST)
		stats->outermost_sum +=
			nesting_uncounted_time(&aggregator->counted, call, row->number);
	if (measure->keeps & KEEPS_PERCENTILES)
		histogram_add_log_linear(&stats->histogram, reading.number);
	if (measure->keeps & KEEPS_LOG2)
		histogram_add_log2(&stats->histogram, reading_amount(&reading));
}

static bool aggregate_begin(struct sink *sink, const struct call *call)
{
	struct aggregator *aggregator = (struct aggregator *)sink;
	struct aggregate_row *row = row_of(aggregator, call);

	row->calls += call->count;
	if (spec_is_timed(call->point->spec))
		aggregator->calls += call->count;
	for (size_t i = 0; i < aggregator->measure_count; i++)
		if (!value_is_time(aggregator->measures[i].value))
			add_value(aggregator, row, i, call);
	return true;
}

static void note_open(struct aggregator *aggregator, const struct call *call)
{
	aggregator->open_calls++;
	if (call->end - call->start < aggregator->oldest_age)
		return;
	aggregator->oldest_age = call->end - call->start;
	aggregator->oldest_point = call->point;
}

static bool aggregate_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct aggregator *aggregator = (struct aggregator *)sink;

	if (ending == ENDING_OPEN)
		note_open(aggregator, call);
	if (ending != ENDING_RETURN || !call->is_timed)
		return true;

	struct aggregate_row *row = row_of(aggregator, call);

	aggregator->timed_calls++;
	for (size_t i = 0; i < aggregator->measure_count; i++)
		if (value_is_time(aggregator->measures[i].value))
			add_value(aggregator, row, i, call);
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct aggregate_row *a = *(struct aggregate_row *const *)left;
	const struct aggregate_row *b = *(struct aggregate_row *const *)right;

	if (a->calls != b->calls)
		return a->calls > b->calls ? -1 : 1;
	if (a->label != b->label)
		return strcmp(a->label->start, b->label->start);
	return a->key.size && b->key.size ? keys_compare(a->key, b->key)
					  : !a->key.size - !b->key.size;
}

static void forget_rows(struct aggregator *aggregator)
{
	struct aggregation *result = &aggregator->result;

	for (size_t i = 0; i < result->row_count; i++) {
		for (size_t k = 0; k < aggregator->measure_count; k++)
			free(result->rows[i]->stats[k].histogram.buckets);
		free(result->rows[i]);
	}
	free(result->rows);
	free(aggregator->by_hash.slots);
	number_table_free_items(&aggregator->counted);
	aggregator->by_hash = aggregator->counted = (struct number_table){ 0 };
	result->rows = NULL;
	result->row_count = aggregator->key_count = aggregator->key_bytes = 0;
}

static void aggregate_flush(struct sink *sink, uint64_t elapsed)
{
	struct aggregator *aggregator = (struct aggregator *)sink;
	struct aggregation *result = &aggregator->result;

	if (result->row_count)
		qsort(result->rows, result->row_count, sizeof(struct aggregate_row *),
		      compare_rows);
	result->elapsed = elapsed;
	aggregator->report(result, aggregator->table);
	forget_rows(aggregator);
}

static void aggregate_warn(const struct sink *sink)
{
	const struct aggregator *aggregator = (const struct aggregator *)sink;
	const struct run_plan *run = aggregator->result.run;
	uint64_t untimed = aggregator->calls - aggregator->timed_calls,
		 open = aggregator->open_calls;
	uint64_t unplotted = run->query->histogram ? aggregator->measures->unknown_count : 0;

	if (aggregator->calls > aggregator->timed_calls)
		report_warning("the times leave out %" PRIu64
			       " call%s whose entry and return were not both seen",
			       untimed, untimed == 1 ? "" : "s");
	if (open)
		report_warning(
			"%" PRIu64 " call%s still open at the end; the oldest, of %s, for %" PRIu64
			".%03u us",
			open, open == 1 ? " was" : "s were",
			run->labels[aggregator->oldest_point->number].start,
			aggregator->oldest_age / 1000, (unsigned)(aggregator->oldest_age % 1000));
	if (unplotted)
		report_warning("-H %s: leaves out %" PRIu64
			       " call%s whose value is unknown or a fault",
			       run->query->histogram, unplotted, unplotted == 1 ? "" : "s");
}

static void aggregate_free(struct sink *sink)
{
	struct aggregator *aggregator = (struct aggregator *)sink;

	forget_rows(aggregator);
	free(aggregator->result.keys);
	free(aggregator->result.stats_of);
	free(aggregator->measures);
	free(aggregator->key.bytes);
}

/* `others` names what the option takes besides the values of a call's entry and return. */
static const char *no_such_value(const struct values *values, const char *option, const char *name,
				 const char *others)
{
	AUTOFREE char *names = values_names(values);

	return failure("%s %s: no value has that name; fetch one as in size=arg1:u64, or use %s%s",
		       option, name, others, names);
}

static void use(struct aggregator *aggregator, struct named_value *value, bool *uses_return)
{
	aggregator->sink.needs |= value_use(value);
	*uses_return |= value->is_on_return && !value_is_time(value);
}

/* Returns its index. */
static size_t add_measure(struct aggregator *aggregator, const struct named_value *value,
			  unsigned keeps)
{
	size_t index = 0;

	while (index < aggregator->measure_count && aggregator->measures[index].value != value)
		index++;
	if (index == aggregator->measure_count)
		array_add(&aggregator->measures, &aggregator->measure_count,
			  sizeof(struct measure));
	aggregator->measures[index].value = value;
	aggregator->measures[index].keeps |= keeps;
	return index;
}

static const char *choose_histogram(struct aggregator *aggregator, bool *uses_return)
{
	const struct run_plan *run = aggregator->result.run;
	const char *name = run->query->histogram;
	struct named_value *value = values_find(&run->values, strview_of(name), false);

	if (!value)
		return no_such_value(&run->values, "-H", name, "us or ");
	if (value_is_time(value) && !query_times_calls(run->query))
		return "-H us: is the time from a call's entry to its return, so it needs -b";
	if (!value_is_number(value))
		return failure("-H %s: is not a number; -k gives a row for each value", name);
	use(aggregator, value, uses_return);
	add_measure(aggregator, value, KEEPS_LOG2);
	return NULL;
}

static const char *choose_key(struct aggregator *aggregator, size_t index, bool *uses_return)
{
	const struct run_plan *run = aggregator->result.run;
	const char *name = run->query->keys[index];
	struct named_value *value = values_find(&run->values, strview_of(name), false);

	if (!value)
		return no_such_value(&run->values, "-k", name, "");
	if (value_is_time(value))
		return "-k us: times seldom repeat; -H us and -P show how they are spread";
	use(aggregator, value, uses_return);
	aggregator->result.keys[index] = value;
	return NULL;
}

const char *aggregate_sink(struct sink **sink, bool *uses_return, const struct run_plan *run,
			   aggregate_report *report, struct table *table)
{
	const struct query *query = run->query;
	struct aggregator *aggregator = xcalloc(1, sizeof(*aggregator));

	*aggregator = (struct aggregator){
		.sink = { .begin = aggregate_begin,
			  .end = aggregate_end,
			  .flush = aggregate_flush,
			  .warn = aggregate_warn,
			  .free = aggregate_free,
			  .needs = query->interval ? NEEDS_EACH_HIT : 0 },
		.result = { .run = run,
			    .keys = xcalloc(query->key_count, sizeof(const struct named_value *)),
			    .stats_of = xcalloc(query->aggregate_count, sizeof(size_t)) },
		.report = report,
		.table = table,
	};
	*sink = &aggregator->sink;

	const char *err = query->histogram ? choose_histogram(aggregator, uses_return) : NULL;

	for (size_t i = 0; !err && i < query->key_count; i++)
		err = choose_key(aggregator, i, uses_return);
	for (size_t i = 0; i < query->aggregate_count; i++) {
		const struct aggregate *aggregate = &query->aggregates[i];
		struct named_value *value = values_builtin(&run->values, aggregate->value);

		use(aggregator, value, uses_return);
		aggregator->result.stats_of[i] =
			add_measure(aggregator, value, ops[aggregate->op].keeps);
	}
	/* A call's time goes to the row of its keys. */
	if (query_times_calls(query))
		aggregator->sink.needs |=
			NEEDS_END | NEEDS_PARENT |
			(aggregator->sink.needs & NEEDS_ENTRY_VALUES ? NEEDS_KEPT_ENTRY : 0);
	return err;
}
