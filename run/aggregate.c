#include "run/aggregate.h"

#include <stdlib.h>

#include "run/histogram.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

enum { SECONDS_WIDTH = 11, COUNT_WIDTH = 10, TIME_WIDTH = 15, KEY_WIDTH = 15, BAR_WIDTH = 40 };
enum { SUM_WIDTH = 12, ROWS_PER_FLUSH = 64 };

#define COLUMNS \
	"seconds calls total_us mean_us max_us p50_us p90_us p99_us self_us low high count function other cut"

struct summary_row {
	uint64_t calls, timed_calls;
	uint64_t total_time; /* of the outermost, where calls of this row nest */
	uint64_t summed_time, longest_time, self_time;
	struct histogram histogram;
	const struct span *name;
	const char *keys; /* their columns, each after its separator; or NULL */
};

/* Marks the value of that name for -k or -H. */
static const char *choose(const struct named_value **chosen, struct hits *hits, char option,
			  struct strview name)
{
	struct named_value *value = values_find(&hits->values, name, false);

	if (!value) {
		char *names = values_names(&hits->values);
		const char *err = failure(
			"-%c %.*s: no value has that name; fetch one as in size=arg1:u64, or use %s%s",
			option, (int)name.length, name.start, option == 'H' ? "us or " : "", names);

		free(names);
		return err;
	}
	if (value->form == FORM_TIME) {
		if (option == 'k')
			return "-k us: times seldom repeat; -H us and -P show how they are spread";
		if (!hits->pairs)
			return "-H us: is the time from a call's entry to its return, so it needs -b";
	} else if (value->is_on_return) {
		hits->counts_late = true;
	}
	if (option == 'H' && !value_is_number(value))
		return failure("-H %s: is not a number; -k gives a row for each value",
			       value->name);
	value->is_used = true;
	*chosen = value;
	return NULL;
}

static const char *check_key(const struct summary *summary, struct strview name)
{
	if (summary->out->style == ROWS_JSON && wordlist_has(COLUMNS, name))
		return failure("-k %.*s: JSON has that name for a column; give the value another",
			       (int)name.length, name.start);
	return NULL;
}

const char *summary_choose(struct summary *summary, struct hits *hits, const struct query *query)
{
	const char *histogram = query->histogram;
	const char *err =
		histogram ? choose(&summary->histogram, hits, 'H', strview_of(histogram)) : NULL;

	summary->key.style = summary->out->style == ROWS_JSON ? ROWS_JSON : ROWS_TABBED;
	summary->keys = xcalloc(query->key_count, sizeof(const struct named_value *));
	for (size_t i = 0; i < query->key_count && !err; i++) {
		struct strview name = strview_of(query->keys[i]);

		if (!(err = check_key(summary, name)))
			err = choose(&summary->keys[summary->key_count++], hits, 'k', name);
	}
	return err;
}

static struct summary_row *add_row(struct summary *summary, size_t point)
{
	struct summary_row *row = array_add(&summary->rows, &summary->row_count, sizeof(*row));

	row->name = &summary->hits->tallies[point].name;
	return row;
}

/* The point's number, and then the columns just as they are printed. */
static const char *spell_key(struct summary *summary, const struct sighting *call)
{
	struct columns *key = &summary->key;

	key->length = 0;
	key->has_column = true;
	columns_put_number(key, call->point, 0);
	for (size_t i = 0; i < summary->key_count; i++) {
		const struct named_value *value = summary->keys[i];

		columns_begin(key, value->name, 0);
		if (value_put(key, value, call, false))
			values_note_cut(&summary->cut_names, value);
	}
	values_put_cut(key, &summary->cut_names);
	columns_put_byte(key, '\0');
	return key->text;
}

static struct summary_row *row_of(struct summary *summary, const struct sighting *call)
{
	while (summary->row_count < summary->hits->tally_count)
		add_row(summary, summary->row_count);
	if (!summary->key_count)
		return &summary->rows[call->point];

	const char *key = spell_key(summary, call);
	const struct name_slot *slot = name_table_find(&summary->by_key, key);

	if (slot)
		return &summary->rows[slot->value];
	if (summary->by_key.count == SUMMARY_MAX_KEYS ||
	    summary->key_bytes > SUMMARY_MAX_KEY_BYTES) {
		if (!summary->has_overflowed)
			report_warning(
				"-k: past 1,000,000 keys or 512 MiB of them, the calls with new "
				"ones are summed as (other)");
		summary->has_overflowed = true;
		return &summary->rows[call->point];
	}
	key = pool_string(&summary->strings, key);
	summary->key_bytes += summary->key.length;
	name_table_add(&summary->by_key, key)->value = (uint32_t)summary->row_count;

	struct summary_row *row = add_row(summary, call->point);

	row->keys = key + strspn(key, "0123456789");
	return row;
}

void summary_take(const struct sighting *call, void *context)
{
	struct summary *summary = context;
	const struct named_value *histogram = summary->histogram;
	bool is_timed = call->is_timed && !call->is_open;

	if (!call->counts && !is_timed)
		return;

	struct summary_row *row = row_of(summary, call);

	if (histogram && (histogram->form == FORM_TIME ? is_timed : call->counts)) {
		struct value_reading reading = value_read(histogram, call, 0);

		if (reading.kind > READING_FAULT)
			histogram_add_log2(&row->histogram, reading_amount(&reading));
		else
			summary->unplotted_calls++;
	}
	row->calls += call->counts;
	summary->calls += call->counts;
	if (!is_timed)
		return;
	row->timed_calls++;
	summary->timed_calls++;
	row->total_time += nesting_uncounted_time(&summary->counted, call->nest,
						  (uint32_t)(row - summary->rows), call->duration);
	row->summed_time += call->duration;
	row->self_time += call->self_time;
	if (call->duration > row->longest_time)
		row->longest_time = call->duration;
	if (summary->has_percentiles)
		histogram_add_log_linear(&row->histogram, call->duration);
}

static int compare_rows(const void *left, const void *right)
{
	const struct summary_row *a = left, *b = right;

	if (a->calls != b->calls)
		return a->calls > b->calls ? -1 : 1;
	if (a->name != b->name)
		return strcmp((const char *)a->name->bytes, (const char *)b->name->bytes);
	return a->keys && b->keys ? strverscmp(a->keys, b->keys) : !a->keys - !b->keys;
}

static void begin_row(const struct summary *summary)
{
	if (summary->has_seconds)
		columns_number(summary->out, "seconds", summary->time / 1000, 6, SECONDS_WIDTH);
}

static void end_row(const struct summary *summary, const struct summary_row *row)
{
	struct columns *out = summary->out;
	const char *keys = row->keys;

	columns_name(out, "function",
		     (struct strview){ (const char *)row->name->bytes, row->name->size },
		     -(int)summary->hits->name_width);
	if (out->style == ROWS_JSON && summary->key_count)
		columns_put(out, keys ? keys : ",\"other\":true");
	for (size_t i = 0; out->style != ROWS_JSON && i < summary->key_count; i++) {
		const char *text = keys ? keys + 1 : "(other)";
		size_t length = strcspn(text, "\t");

		columns_name(out, summary->keys[i]->name, (struct strview){ text, length },
			     -KEY_WIDTH);
		keys = keys ? text + length : NULL;
	}
	columns_end_row(out);
}

static void print_totals(const struct summary *summary, const struct summary_row *row)
{
	static const char names[][sizeof("total_us")] = { "total_us", "mean_us", "max_us", "p50_us",
							  "p90_us",   "p99_us",  "self_us" };
	enum { TOTAL, MEAN, MAX, FIRST_PERCENTILE, SELF = COUNT_OF(names) - 1 };
	size_t count = summary->has_percentiles ? COUNT_OF(names)
		       : summary->hits->pairs   ? FIRST_PERCENTILE
						: 0;

	begin_row(summary);
	columns_number(summary->out, "calls", row->calls, 0, COUNT_WIDTH);
	for (size_t i = 0; i < count; i++) {
		/* So many columns must be narrow to fit a terminal. */
		int width = !summary->has_percentiles ? TIME_WIDTH
			    : i == TOTAL || i == SELF ? SUM_WIDTH
						      : COUNT_WIDTH;

		if (!row->timed_calls) {
			columns_nothing(summary->out, names[i], width);
			continue;
		}
		columns_number(summary->out, names[i],
			       i == TOTAL  ? row->total_time
			       : i == MEAN ? row->summed_time / row->timed_calls
			       : i == MAX  ? row->longest_time
			       : i == SELF ? row->self_time
					   : histogram_percentile(
						     &row->histogram, row->timed_calls,
						     (unsigned)strtoull(names[i] + 1, NULL, 10)),
			       3, width);
	}
	end_row(summary, row);
}

static void print_bucket(const struct summary *summary, const struct summary_row *row,
			 const struct bucket *bucket, uint64_t most)
{
	struct columns *out = summary->out;
	size_t bar = (size_t)((bucket->count * BAR_WIDTH + most - 1) / most);

	begin_row(summary);
	histogram_print_bound(out, "low", bucket->index, COUNT_WIDTH);
	histogram_print_bound(out, "high", bucket->index + 1, COUNT_WIDTH);
	columns_number(out, "count", bucket->count, 0, COUNT_WIDTH);
	if (out->style == ROWS_ALIGNED && columns_begin(out, "", -BAR_WIDTH)) {
		columns_put_repeated(out, '#', bar);
		out->padding = BAR_WIDTH - bar;
	}
	end_row(summary, row);
}

static void print_histogram(const struct summary *summary, const struct summary_row *row)
{
	const struct histogram *histogram = &row->histogram;
	uint64_t most = 1;

	for (size_t i = 0; i < histogram->count; i++)
		most = histogram->buckets[i].count > most ? histogram->buckets[i].count : most;
	for (size_t i = 0; i < histogram->count; i++)
		print_bucket(summary, row, &histogram->buckets[i], most);
}

static void print_heading(const struct summary *summary)
{
	struct summary_row blank = { .name = &summary->hits->tallies->name };

	summary->out->is_heading = true;
	if (summary->histogram)
		print_bucket(summary, &blank, &(struct bucket){ 0 }, 1);
	else
		print_totals(summary, &blank);
}

void summary_print(struct summary *summary, uint64_t time, void (*flush)(void))
{
	summary->time = time;
	if (summary->out->style == ROWS_ALIGNED && (summary->row_count || !summary->has_seconds))
		print_heading(summary);
	if (summary->row_count)
		qsort(summary->rows, summary->row_count, sizeof(*summary->rows), compare_rows);
	for (size_t i = 0; i < summary->row_count; i++) {
		const struct summary_row *row = &summary->rows[i];

		if (summary->histogram)
			print_histogram(summary, row);
		else if (row->calls || row->timed_calls)
			print_totals(summary, row);
		free(row->histogram.buckets);
		if (i % ROWS_PER_FLUSH == ROWS_PER_FLUSH - 1)
			flush();
	}
	flush();
	free(summary->rows);
	name_table_free(&summary->by_key);
	pool_free(&summary->strings);
	number_table_free_items(&summary->counted);
	summary->counted = (struct number_table){ 0 };
	summary->rows = NULL;
	summary->row_count = summary->key_bytes = 0;
}

void summary_free(struct summary *summary)
{
	free(summary->keys);
	free(summary->key.text);
	free(summary->cut_names.text);
}
