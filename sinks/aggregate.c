#include "sinks/aggregate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "run/lookup.h"
#include "run/nesting.h"
#include "run/packed.h"
#include "sinks/order.h"
#include "support/report.h"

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
	struct row_order order;
	struct wall_clock wall;
	struct measure *measures;
	size_t measure_count;

	struct number_table by_hash; /* of the key, and by point */
	struct number_table counted; /* for nesting_uncounted_time() */
	struct outbuf key;
	size_t key_count, key_bytes;
	bool has_overflowed;
	uint64_t hidden_rows, hidden_calls; /* by --top, in the whole run */

	/* In the whole run, of the probes that are timed. */
	uint64_t calls, timed_calls, open_calls;
	uint64_t oldest_age; /* of the open calls */
	const struct point *oldest_point;
};

struct amount aggregate_result(const struct aggregation *aggregation,
			       const struct aggregate_row *row, size_t aggregate)
{
	return stats_result(&row->stats[aggregation->stats_of[aggregate]],
			    aggregation->summed[aggregate],
			    &aggregation->run->query->aggregates[aggregate]);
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
		packed_put(key, &readings);
	}
	return row_with_key(aggregator, call->point,
			    (struct span){ (unsigned char *)key->bytes, key->length, false });
}

static void add_value(struct aggregator *aggregator, struct aggregate_row *row, size_t index,
		      const struct call *call)
{
	struct measure *measure = &aggregator->measures[index];
	struct value_reading reading = value_read(measure->value, call);
	struct stats *stats = &row->stats[index];
	/* The ages of what is open come oldest first, and spans with a key need not nest. */
	bool nests = call->nest.process && !aggregator->result.run->query->shows_only_open;

	if (!stats_add(stats, &reading, measure->keeps))
		measure->unknown_count++;
	else if (measure->keeps & KEEPS_OUTERMOST)
		stats->outermost_sum +=
			nests ? nesting_uncounted_time(&aggregator->counted, call, row->number)
			      : reading.number;
}

static bool aggregate_begin(struct sink *sink, const struct call *call)
{
	struct aggregator *aggregator = (struct aggregator *)sink;
	struct aggregate_row *row = row_of(aggregator, call);

	row->calls += call->count;
	if (call_has_two_ends(call))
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

	enum ending timed =
		aggregator->result.run->query->shows_only_open ? ENDING_OPEN : ENDING_RETURN;

	if (ending == ENDING_OPEN && ending != timed)
		note_open(aggregator, call);
	if (ending != timed || !call->is_timed)
		return true;

	struct aggregate_row *row = row_of(aggregator, call);

	aggregator->timed_calls++;
	for (size_t i = 0; i < aggregator->measure_count; i++)
		if (value_is_time(aggregator->measures[i].value))
			add_value(aggregator, row, i, call);
	return true;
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

static void aggregate_flush(struct sink *sink, uint64_t time, uint64_t elapsed)
{
	struct aggregator *aggregator = (struct aggregator *)sink;
	struct aggregation *result = &aggregator->result;

	uint64_t top = result->run->query->top;

	order_rows(result, aggregator->order);
	result->shown_count = top && top < result->row_count ? (size_t)top : result->row_count;
	aggregator->hidden_rows += result->row_count - result->shown_count;
	for (size_t i = result->shown_count; i < result->row_count; i++)
		aggregator->hidden_calls += result->rows[i]->calls;
	result->time = time;
	result->elapsed = elapsed;
	aggregator->report(result, aggregator->table);
	forget_rows(aggregator);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void warn_of_times(const struct aggregator *aggregator, const char *noun)
{
	const struct run_plan *run = aggregator->result.run;
	uint64_t untimed = aggregator->calls - aggregator->timed_calls,
		 open = aggregator->open_calls;

	if (aggregator->calls > aggregator->timed_calls)
		report_warning("the times leave out %" PRIu64 " %s%s whose %s were not both seen",
			       untimed, noun, plural(untimed),
			       run->query->has_spans ? "beginning and end" : "entry and return");
	if (open)
		report_warning(
			"%" PRIu64 " %s%s still open at the end; the oldest, of %s, for %" PRIu64
			".%03u us",
			open, noun, open == 1 ? " was" : "s were",
			run->labels[aggregator->oldest_point->number].start,
			aggregator->oldest_age / 1000, (unsigned)(aggregator->oldest_age % 1000));
}

static void aggregate_warn(const struct sink *sink)
{
	const struct aggregator *aggregator = (const struct aggregator *)sink;
	const struct query *query = aggregator->result.run->query;
	const char *noun = query->has_spans ? "span" : "call";

	warn_of_times(aggregator, noun);
	for (size_t i = 0; i < aggregator->measure_count; i++) {
		const struct measure *measure = &aggregator->measures[i];

		if (measure->unknown_count)
			report_warning("%s %s: leaves out %" PRIu64
				       " %s%s whose value is unknown or a fault",
				       query->histogram ? "-H" : "--sum", measure->value->name,
				       measure->unknown_count, noun,
				       plural(measure->unknown_count));
	}
	if (aggregator->hidden_rows)
		report_warning("--top %" PRIu64 ": leaves out %" PRIu64 " row%s with %" PRIu64
			       " %s%s",
			       query->top, aggregator->hidden_rows, plural(aggregator->hidden_rows),
			       aggregator->hidden_calls, noun, plural(aggregator->hidden_calls));
}

static void aggregate_free(struct sink *sink)
{
	struct aggregator *aggregator = (struct aggregator *)sink;

	forget_rows(aggregator);
	free(aggregator->result.keys);
	free(aggregator->result.summed);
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
	*uses_return |= value->is_late && !value_is_time(value);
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

/* For -H and --sum. */
static const char *find_number(struct named_value **value, const struct run_plan *run,
			       const char *option, const char *name)
{
	*value = values_find(&run->values, strview_of(name), false);
	if (!*value)
		return no_such_value(&run->values, option, name, "us or ");
	if (value_is_time(*value) && !query_times_calls(run->query))
		return failure(
			"%s us: is the time from a call's entry to its return, so it needs -b",
			option);
	if (!value_is_number(*value))
		return failure("%s %s: is not a number; -k gives a row for each value", option,
			       name);
	return NULL;
}

static const char *choose_histogram(struct aggregator *aggregator, bool *uses_return)
{
	const struct run_plan *run = aggregator->result.run;
	struct named_value *value;
	const char *err = find_number(&value, run, "-H", run->query->histogram);

	if (err)
		return err;
	use(aggregator, value, uses_return);
	add_measure(aggregator, value, KEEPS_LOG2);
	return NULL;
}

static const char *choose_aggregate(struct aggregator *aggregator, size_t index, bool *uses_return)
{
	const struct run_plan *run = aggregator->result.run;
	const struct aggregate *aggregate = &run->query->aggregates[index];
	struct named_value *value = NULL;
	const char *err = NULL;

	if (!aggregate->is_of_sum)
		value = values_builtin(&run->values, aggregate->value);
	else if ((err = find_number(&value, run, "--sum", aggregate->value)))
		return err;
	use(aggregator, value, uses_return);
	aggregator->result.summed[index] = value;
	aggregator->result.stats_of[index] =
		add_measure(aggregator, value, stats_needed_for(aggregate->op));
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
			    .summed = xcalloc(query->aggregate_count,
					      sizeof(const struct named_value *)),
			    .stats_of = xcalloc(query->aggregate_count, sizeof(size_t)) },
		.report = report,
		.table = table,
	};
	*sink = &aggregator->sink;
	if (query->shows_wall_time)
		wall_clock_init(aggregator->result.wall = &aggregator->wall);

	const char *err = query->histogram ? choose_histogram(aggregator, uses_return) : NULL;

	for (size_t i = 0; !err && i < query->key_count; i++)
		err = choose_key(aggregator, i, uses_return);
	for (size_t i = 0; !err && i < query->aggregate_count; i++)
		err = choose_aggregate(aggregator, i, uses_return);
	/* A call's time goes to the row of its keys. */
	if (query_times_calls(query))
		aggregator->sink.needs |=
			NEEDS_END | NEEDS_PARENT |
			(aggregator->sink.needs & NEEDS_ENTRY_VALUES ? NEEDS_KEPT_ENTRY : 0);
	return err ? err : order_choose(&aggregator->order, query);
}
