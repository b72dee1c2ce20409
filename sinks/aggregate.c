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
	bool is_asked_for;           /* by -H or --sum */
	uint64_t unknown_count;      /* in the whole run */
	struct number_table counted; /* for nesting_uncounted_time() */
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

bool aggregate_key(struct value_readings *readings, const struct aggregate_row *row, size_t index)
{
	for (;; row = row->parent) {
		struct span rest = row->key;

		if (!rest.bytes)
			return false;
		for (size_t i = 0; i <= index; i++)
			packed_take(readings, &rest);
		if (readings->items[0].kind != READING_UNKNOWN || !row->parent)
			return true;
	}
}

static uint64_t hash_of(const struct strview *label, struct span key)
{
	return hash_bytes(key.bytes, key.size) ^ (uintptr_t)label;
}

static struct aggregate_row *find_row(const struct aggregation *aggregation, const void *owner,
				      const struct strview *label, struct span key)
{
	struct aggregate_row *row =
		number_table_get(&aggregation->by_hash, hash_of(label, key), (uintptr_t)owner);

	while (row && (row->label != label || row->key.size != key.size ||
		       (key.size && memcmp(row->key.bytes, key.bytes, key.size) != 0)))
		row = row->same_hash;
	return row;
}

static void index_row(struct aggregation *aggregation, const void *owner, struct aggregate_row *row)
{
	uint64_t hash = hash_of(row->label, row->key);

	row->same_hash = number_table_get(&aggregation->by_hash, hash, (uintptr_t)owner);
	number_table_set(&aggregation->by_hash, hash, (uintptr_t)owner, row);
}

static struct aggregate_row *add_row(struct aggregation *aggregation, const void *owner,
				     const struct strview *label, struct span key)
{
	size_t size =
		sizeof(struct aggregate_row) + aggregation->measure_count * sizeof(struct stats);
	struct aggregate_row *row = xcalloc(1, size + key.size);

	if (key.size) {
		row->key = (struct span){ memcpy((char *)row + size, key.bytes, key.size), key.size,
					  false };
		aggregation->key_count++;
		aggregation->key_bytes += key.size;
	}
	row->label = label;
	row->number = aggregation->next_number++;
	index_row(aggregation, owner, row);
	return row;
}

static struct aggregate_row *row_with_key(struct aggregation *aggregation, const void *owner,
					  const struct strview *label, struct span key)
{
	struct aggregate_row *row = find_row(aggregation, owner, label, key);

	if (row)
		return row;
	if (!key.size || (aggregation->key_count < AGGREGATE_MAX_KEYS &&
			  aggregation->key_bytes <= AGGREGATE_MAX_KEY_BYTES))
		return add_row(aggregation, owner, label, key);
	if (!aggregation->has_overflowed)
		report_warning("-k: past 1,000,000 keys or 512 MiB of them, the calls with new "
			       "ones are summed as (other)");
	aggregation->has_overflowed = true;
	return aggregation_bare_row(aggregation, owner, label);
}

struct aggregate_row *aggregation_bare_row(struct aggregation *aggregation, const void *owner,
					   const struct strview *label)
{
	return row_with_key(aggregation, owner, label, (struct span){ 0 });
}

struct aggregate_row *aggregation_row_of(struct aggregation *aggregation, const void *owner,
					 const struct call *call)
{
	struct outbuf *key = &aggregation->key;
	struct value_readings readings;

	key->length = 0;
	for (size_t i = 0; i < aggregation->run->query->key_count; i++) {
		value_read_all(&readings, aggregation->keys[i], call);
		packed_put(key, &readings);
	}
	return row_with_key(aggregation, owner, call->label,
			    (struct span){ (unsigned char *)key->bytes, key->length, false });
}

static void add_value(struct aggregation *aggregation, struct aggregate_row *row, size_t index,
		      const struct call *call)
{
	const struct query *query = aggregation->run->query;
	struct measure *measure = &aggregation->measures[index];
	struct value_reading reading = value_read(measure->value, call);
	struct stats *stats = &row->stats[index];
	/*
	 * The ages of what is open come oldest first, spans with a key need not nest, and no chain
	 * lies in itself.
	 */
	bool nests = call->nest.process && !query->shows_only_open && !query->is_tree;

	if (stats_add(stats, &reading, measure->keeps) && measure->keeps & KEEPS_OUTERMOST)
		stats->outermost_sum += nests ? nesting_uncounted_time(&measure->counted, call,
								       row->number, reading.number)
					      : reading.number;
}

void aggregation_count(struct aggregation *aggregation, struct aggregate_row *row,
		       const struct call *call)
{
	row->calls += call->count;
	if (call_has_two_ends(call) && !(call->is_instant && aggregation->run->query->is_tree))
		row->ends.begun += call->count;
	for (size_t i = 0; !call->outgoing && i < aggregation->measure_count; i++)
		if (!value_is_time(aggregation->measures[i].value))
			add_value(aggregation, row, i, call);
}

void aggregation_time(struct aggregation *aggregation, struct aggregate_row *row,
		      const struct call *call)
{
	row->ends.open += call->ending == ENDING_OPEN && !aggregation->run->query->shows_only_open;
	row->ends.timed++;
	row->ends.left += call->ending == ENDING_LEFT;
	row->time += call->end - call->start;
	row->probe_time += call_probe_time(call);
	for (size_t i = 0; i < aggregation->measure_count; i++)
		if (value_is_time(aggregation->measures[i].value))
			add_value(aggregation, row, i, call);
}

void aggregation_note_open(struct aggregation *aggregation, const struct call *call)
{
	aggregation->ends.open++;
	if (call->end - call->start < aggregation->oldest_age)
		return;
	aggregation->oldest_age = call->end - call->start;
	aggregation->oldest_label = call->label;
}

static void add_counts(struct end_counts *sum, const struct end_counts *more)
{
	*sum = (struct end_counts){ sum->begun + more->begun, sum->timed + more->timed,
				    sum->open + more->open, sum->left + more->left };
}

void aggregation_disown(struct aggregation *aggregation, const void *owner,
			const struct aggregate_row *row)
{
	number_table_set(&aggregation->by_hash, hash_of(row->label, row->key), (uintptr_t)owner,
			 NULL);
}

struct aggregate_row *aggregation_adopt(struct aggregation *aggregation, const void *owner,
					struct aggregate_row *row)
{
	struct aggregate_row *like = find_row(aggregation, owner, row->label, row->key);

	if (!like) {
		index_row(aggregation, owner, row);
		return NULL;
	}
	like->calls += row->calls;
	like->time += row->time;
	like->probe_time += row->probe_time;
	add_counts(&like->ends, &row->ends);
	for (size_t i = 0; i < aggregation->measure_count; i++)
		stats_merge(&like->stats[i], &row->stats[i], aggregation->measures[i].value);
	return like;
}

void aggregation_free_row(struct aggregation *aggregation, struct aggregate_row *row)
{
	for (size_t i = 0; i < aggregation->measure_count; i++)
		free(row->stats[i].histogram.buckets);
	aggregation->key_count -= row->key.size != 0;
	aggregation->key_bytes -= row->key.size;
	free(row);
}

void aggregation_list(struct aggregation *aggregation, struct aggregate_row *row)
{
	*(struct aggregate_row **)array_add(&aggregation->rows, &aggregation->row_count,
					    sizeof(struct aggregate_row *)) = row;
}

static void forget_rows(struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->row_count; i++)
		aggregation_free_row(aggregation, aggregation->rows[i]);
	for (size_t i = 0; i < aggregation->measure_count; i++) {
		number_table_free_items(&aggregation->measures[i].counted);
		aggregation->measures[i].counted = (struct number_table){ 0 };
	}
	free(aggregation->rows);
	aggregation->rows = NULL;
	aggregation->row_count = aggregation->next_number = 0;
}

/* For the notes at the run's end. */
static void tally_row(struct aggregation *aggregation, const struct aggregate_row *row,
		      bool is_shown)
{
	add_counts(&aggregation->ends, &row->ends);
	for (size_t i = 0; i < aggregation->measure_count; i++)
		aggregation->measures[i].unknown_count += row->stats[i].unknown_count;
	if (is_shown) {
		probe_share_add(&aggregation->probe_share, row->label, row->time, row->probe_time);
	} else {
		aggregation->hidden_rows++;
		aggregation->hidden_calls += row->calls;
	}
}

void aggregation_flush(struct aggregation *aggregation, uint64_t time, uint64_t elapsed)
{
	order_rows(aggregation);
	for (size_t i = 0; i < aggregation->row_count; i++)
		tally_row(aggregation, aggregation->rows[i], i < aggregation->shown_count);
	aggregation->time = time;
	aggregation->elapsed = elapsed;
	aggregation->report(aggregation, aggregation->table);
	forget_rows(aggregation);
}

static void warn_of_times(const struct aggregation *aggregation, const char *noun)
{
	const struct query *query = aggregation->run->query;
	const struct end_counts *ends = &aggregation->ends;
	uint64_t untimed = ends->begun - ends->timed;

	if (ends->begun > ends->timed)
		report_warning("the times leave out %" PRIu64 " %s%s whose %s were not both seen%s",
			       untimed, noun, plural(untimed),
			       query->has_spans ? "beginning and end" : "entry and return",
			       query->is_tree ? ", and any row around has that as self time" : "");
	if (ends->left)
		report_warning("%" PRIu64
			       " call%s left by an exception, a longjmp() or an exit, and "
			       "timed up to that",
			       ends->left, ends->left == 1 ? " was" : "s were");
	if (ends->open && query->is_tree)
		report_warning("%" PRIu64 " %s%s still open at the end, and timed up to that",
			       ends->open, noun, ends->open == 1 ? " was" : "s were");
	else if (ends->open)
		report_warning("%" PRIu64
			       " %s%s still open at the end; the oldest, of %s, for %" PRIu64
			       ".%03u us",
			       ends->open, noun, ends->open == 1 ? " was" : "s were",
			       aggregation->oldest_label->start, aggregation->oldest_age / 1000,
			       (unsigned)(aggregation->oldest_age % 1000));
}

void aggregation_warn(const struct aggregation *aggregation)
{
	const struct query *query = aggregation->run->query;
	const char *noun = query->has_spans ? "span" : "call";

	warn_of_times(aggregation, noun);
	for (size_t i = 0; i < aggregation->measure_count; i++) {
		const struct measure *measure = &aggregation->measures[i];

		if (measure->unknown_count && measure->is_asked_for)
			report_warning("%s %s: leaves out %" PRIu64
				       " %s%s whose value is unknown or a fault",
				       query->histogram ? "-H" : "--sum", measure->value->name,
				       measure->unknown_count, noun,
				       plural(measure->unknown_count));
		else if (measure->unknown_count && measure->value->form == FORM_CPU_TIME)
			report_warning(
				"-W: %" PRIu64 " %s%s parked or changed threads, so the waits "
				"of %s not known",
				measure->unknown_count, noun,
				measure->unknown_count == 1 ? " was" : "s were",
				measure->unknown_count == 1 ? "its row are" : "their rows are");
	}
	if (aggregation->hidden_rows)
		report_warning(
			"--top %" PRIu64 ": leaves out %" PRIu64 " row%s with %" PRIu64 " %s%s",
			query->top, aggregation->hidden_rows, plural(aggregation->hidden_rows),
			aggregation->hidden_calls, noun, plural(aggregation->hidden_calls));
	probe_share_warn(&aggregation->probe_share);
}

void aggregation_free(struct aggregation *aggregation)
{
	forget_rows(aggregation);
	free(aggregation->by_hash.slots);
	free(aggregation->keys);
	free(aggregation->summed);
	free(aggregation->stats_of);
	free(aggregation->measures);
	free(aggregation->key.bytes);
	probe_share_free(&aggregation->probe_share);
}

/* `others` names what the option takes besides the values of a call's entry and return. */
static const char *no_such_value(const struct values *values, const char *option, const char *name,
				 const char *others)
{
	AUTOFREE char *names = values_names(values);

	return failure("%s %s: no value has that name; fetch one as in size=arg1:u64, or use %s%s",
		       option, name, others, names);
}

static void use(struct aggregation *aggregation, struct named_value *value)
{
	aggregation->needs |= value_use(value);
	aggregation->uses_return |= value->is_late && !value_is_time(value);
}

/* Returns its index. */
static size_t add_measure(struct aggregation *aggregation, const struct named_value *value,
			  unsigned keeps, bool is_asked_for)
{
	size_t index = 0;

	while (index < aggregation->measure_count && aggregation->measures[index].value != value)
		index++;
	if (index == aggregation->measure_count)
		array_add(&aggregation->measures, &aggregation->measure_count,
			  sizeof(struct measure));
	aggregation->measures[index].value = value;
	aggregation->measures[index].keeps |= keeps;
	aggregation->measures[index].is_asked_for |= is_asked_for;
	return index;
}

/* For -H and --sum. */
static const char *find_number(struct named_value **value, const struct run_plan *run,
			       const char *option, const char *name)
{
	*value = values_find(&run->values, strview_of(name), false);
	if (!*value)
		return no_such_value(&run->values, option, name, "us or ");

	const char *err = value_check_time(*value, run->query, option);

	if (err)
		return err;
	if (!value_is_number(*value))
		return failure("%s %s: is not a number; -k gives a row for each value", option,
			       name);
	return NULL;
}

static const char *choose_histogram(struct aggregation *aggregation)
{
	const struct run_plan *run = aggregation->run;
	struct named_value *value;
	const char *err = find_number(&value, run, "-H", run->query->histogram);

	if (err)
		return err;
	use(aggregation, value);
	add_measure(aggregation, value, KEEPS_LOG2, true);
	return NULL;
}

static const char *choose_aggregate(struct aggregation *aggregation, size_t index)
{
	const struct run_plan *run = aggregation->run;
	const struct aggregate *aggregate = &run->query->aggregates[index];
	struct named_value *value = NULL;
	const char *err = NULL;

	if (!aggregate->is_of_sum)
		value = values_builtin(&run->values, aggregate->value);
	else if ((err = find_number(&value, run, "--sum", aggregate->value)))
		return err;
	use(aggregation, value);
	aggregation->summed[index] = value;
	aggregation->stats_of[index] = add_measure(
		aggregation, value, stats_needed_for(aggregate->op), aggregate->is_of_sum);
	return NULL;
}

static const char *choose_key(struct aggregation *aggregation, size_t index)
{
	const struct run_plan *run = aggregation->run;
	const char *name = run->query->keys[index];
	struct named_value *value = values_find(&run->values, strview_of(name), false);

	if (!value)
		return no_such_value(&run->values, "-k", name, "");
	if (value_is_time(value))
		return failure("-k %s: times seldom repeat; -H %s and -P show how they are spread",
			       name, name);
	use(aggregation, value);
	aggregation->keys[index] = value;
	return NULL;
}

const char *aggregation_init(struct aggregation *aggregation, const struct run_plan *run,
			     aggregate_report *report, struct table *table)
{
	const struct query *query = run->query;

	*aggregation = (struct aggregation){
		.run = run,
		.keys = xcalloc(query->key_count, sizeof(const struct named_value *)),
		.summed = xcalloc(query->aggregate_count, sizeof(const struct named_value *)),
		.stats_of = xcalloc(query->aggregate_count, sizeof(size_t)),
		.needs = query->interval ? NEEDS_EACH_HIT : 0,
		.report = report,
		.table = table,
	};
	if (query->shows_wall_time)
		wall_clock_init(aggregation->wall = &aggregation->own_wall);

	const char *err = query->histogram ? choose_histogram(aggregation) : NULL;

	for (size_t i = 0; !err && i < query->key_count; i++)
		err = choose_key(aggregation, i);
	for (size_t i = 0; !err && i < query->aggregate_count; i++)
		err = choose_aggregate(aggregation, i);
	/* A call's time goes to the row of its keys. */
	if (query_times_calls(query))
		aggregation->needs |=
			NEEDS_END | NEEDS_PARENT | probe_share_needs(query) |
			(aggregation->needs & NEEDS_ENTRY_VALUES ? NEEDS_KEPT_ENTRY : 0);
	return err ? err : order_choose(&aggregation->order, query);
}
