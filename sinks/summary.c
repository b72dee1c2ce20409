#include "sinks/summary.h"

#include <stdio.h>

#include "run/packed.h"
#include "sinks/cells.h"
#include "support/report.h"

enum { SECONDS_WIDTH = 11, COUNT_WIDTH = 10, KEY_WIDTH = 15, BAR_WIDTH = 40 };

/* More aggregates than a few must be narrow to fit a terminal. */
enum { FEW_AGGREGATES = 3, WIDE = 15, NARROW_SUM = 12, NARROW = 10 };

struct summary {
	const struct aggregation *aggregation;
	const struct query *query;
	struct table *table;
	int function_width;
};

static bool is_column(const struct query *query, const char *name)
{
	static const char columns[] = "seconds calls total_us mean_us max_us p50_us p90_us p99_us "
				      "self_us low high count function other cut";

	for (size_t i = 0; i < query->aggregate_count; i++)
		if (!strcmp(query->aggregates[i].column, name))
			return true;
	return wordlist_has(columns, strview_of(name));
}

const char *summary_check_keys(const struct query *query)
{
	for (size_t i = 0; query->format == FORMAT_JSON && i < query->key_count; i++)
		if (is_column(query, query->keys[i]))
			return failure(
				"-k %s: JSON has that name for a column; give the value another",
				query->keys[i]);
	return NULL;
}

static void begin_row(const struct summary *summary)
{
	if (summary->aggregation->wall)
		wall_clock_put(summary->aggregation->wall, summary->table,
			       summary->aggregation->time);
	else if (summary->query->interval)
		table_number(summary->table, COLUMN("seconds", SECONDS_WIDTH),
			     summary->aggregation->elapsed / 1000, 6);
}

static void put_keys(const struct summary *summary, struct span key)
{
	struct table *table = summary->table;
	struct value_readings readings;
	struct cut_values cut;

	cut.count = 0;
	for (size_t i = 0; i < summary->query->key_count; i++) {
		const struct named_value *value = summary->aggregation->keys[i];

		if (!table_begin_cell(table, COLUMN(value->name, -KEY_WIDTH)))
			continue;
		if (!key.bytes) {
			outbuf_put(&table->out, "(other)");
			continue;
		}
		packed_take(&readings, &key);
		cells_put_value(table, value, &readings, false, &cut);
	}
	cells_put_cut(table, &cut);
}

static void end_row(const struct summary *summary, const struct aggregate_row *row)
{
	struct table *table = summary->table;

	table_text(table, COLUMN("function", -summary->function_width), *row->label, QUOTE_NONE);
	if (table->format->has_names && summary->query->key_count && !row->key.bytes)
		table_numeral(table, COLUMN("other", 0), "true");
	else
		put_keys(summary, row->key);
	table_end_row(table);
}

static int width_of(const struct query *query, const struct aggregate *aggregate)
{
	bool is_sum = aggregate->op == AGGREGATE_SUM || aggregate->op == AGGREGATE_OUTERMOST_SUM;
	int width = query->aggregate_count <= FEW_AGGREGATES ? WIDE : is_sum ? NARROW_SUM : NARROW;
	int least = (int)strlen(aggregate->column);

	/* The age of what is open may be the whole run's. */
	if (query->shows_only_open && !aggregate->is_of_sum)
		width = WIDE;
	return width > least ? width : least;
}

static void put_amount(struct table *table, const struct column *column, struct amount amount)
{
	char text[WIDE_TEXT_SIZE];

	if (amount.kind == AMOUNT_NONE)
		table_nothing(table, column);
	else if (amount.kind == AMOUNT_REAL)
		table_numeral(table, column,
			      cells_spell_float(text, table, amount.number.real, false));
	else
		table_numeral(table, column,
			      wide_spell(text, amount.number.integer, amount.decimals));
}

static void print_totals(const struct summary *summary, const struct aggregate_row *row)
{
	const struct query *query = summary->query;
	struct table *table = summary->table;

	begin_row(summary);
	table_number(table, COLUMN("calls", COUNT_WIDTH), row->calls, 0);
	for (size_t i = 0; i < query->aggregate_count; i++) {
		const struct aggregate *aggregate = &query->aggregates[i];

		put_amount(table, COLUMN(aggregate->column, width_of(query, aggregate)),
			   table->is_heading ? (struct amount){ .kind = AMOUNT_NONE }
					     : aggregate_result(summary->aggregation, row, i));
	}
	end_row(summary, row);
}

static void put_bound(struct table *table, const char *name, int32_t index)
{
	char text[sizeof("-18446744073709551616")];

	snprintf(text, sizeof(text), "%.0Lf", histogram_log2_bound(index));
	table_numeral(table, COLUMN(name, COUNT_WIDTH), text);
}

static void print_bucket(const struct summary *summary, const struct aggregate_row *row,
			 const struct bucket *bucket, uint64_t most)
{
	struct table *table = summary->table;

	begin_row(summary);
	put_bound(table, "low", bucket->index);
	put_bound(table, "high", bucket->index + 1);
	table_number(table, COLUMN("count", COUNT_WIDTH), bucket->count, 0);
	if (table->format->is_aligned && table_begin_cell(table, COLUMN("", -BAR_WIDTH)))
		outbuf_put_repeated(&table->out, '#',
				    (size_t)((bucket->count * BAR_WIDTH + most - 1) / most));
	end_row(summary, row);
}

static void print_histogram(const struct summary *summary, const struct aggregate_row *row)
{
	const struct histogram *histogram = aggregate_histogram(row);
	uint64_t most = 1;

	for (size_t i = 0; i < histogram->count; i++)
		if (histogram->buckets[i].count > most)
			most = histogram->buckets[i].count;
	for (size_t i = 0; i < histogram->count; i++)
		print_bucket(summary, row, &histogram->buckets[i], most);
}

static void print_heading(const struct summary *summary)
{
	struct aggregate_row blank = { .label = summary->aggregation->run->labels };

	summary->table->is_heading = true;
	if (summary->query->histogram)
		print_bucket(summary, &blank, &(struct bucket){ 0 }, 1);
	else
		print_totals(summary, &blank);
}

void summary_print(const struct aggregation *aggregation, struct table *table)
{
	const struct run_plan *run = aggregation->run;
	struct summary summary = { aggregation, run->query, table,
				   cells_function_width(run->labels, run->plan->points.count, 0) };

	if (table->format->is_aligned && (aggregation->row_count || !run->query->interval))
		print_heading(&summary);
	for (size_t i = 0; i < aggregation->shown_count; i++) {
		if (run->query->histogram)
			print_histogram(&summary, aggregation->rows[i]);
		else
			print_totals(&summary, aggregation->rows[i]);
	}
}
