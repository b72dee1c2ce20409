#include "sinks/summary.h"

#include <stdio.h>
#include <stdlib.h>

#include "sinks/cells.h"
#include "support/report.h"

enum {
	SECONDS_WIDTH = 11,
	COUNT_WIDTH = 10,
	KEY_WIDTH = 15,
	BAR_WIDTH = 40,
	SHARE_WIDTH = 6,
	GAP = 2
};

/* More aggregates than a few must be narrow to fit a terminal. */
enum { FEW_AGGREGATES = 3, WIDE = 15, NARROW_SUM = 12, NARROW = 10 };

struct summary {
	const struct aggregation *aggregation;
	const struct query *query;
	struct table *table;
	int function_width, calls_width;
	int *widths; /* of the aggregates */
	bool draws_tree;

	struct outbuf chain;
	size_t *chain_lengths; /* up to each depth */
	const struct aggregate_row *root;
};

static bool is_column(const struct query *query, const char *name)
{
	static const char columns[] = "seconds calls total_us mean_us max_us p50_us p90_us p99_us "
				      "self_us low high count function other cut";

	for (size_t i = 0; i < query->aggregate_count; i++)
		if (!strcmp(query->aggregates[i].column, name))
			return true;
	return wordlist_has(columns, strview_of(name)) ||
	       (query->is_tree && !strcmp(name, "chain"));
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

static void put_keys(const struct summary *summary, const struct aggregate_row *row)
{
	struct table *table = summary->table;
	struct value_readings readings;
	struct cut_values cut;

	cut.count = 0;
	for (size_t i = 0; i < summary->query->key_count; i++) {
		const struct named_value *value = summary->aggregation->keys[i];

		if (!table_begin_cell(table, COLUMN(value->name, -KEY_WIDTH)))
			continue;
		if (aggregate_key(&readings, row, i))
			cells_put_value(table, value, &readings, false, &cut);
		else
			outbuf_put(&table->out, "(other)");
	}
	cells_put_cut(table, &cut);
}

/* Rows come after their parents, whose chains they extend. */
static void enter_row(struct summary *summary, const struct aggregate_row *row)
{
	struct outbuf *chain = &summary->chain;

	if (!row->parent)
		summary->root = row;
	chain->length = row->depth ? summary->chain_lengths[row->depth - 1] : 0;
	outbuf_put(chain, row->depth ? ";" : "");
	for (size_t i = 0; i < row->label->length; i++) {
		if (row->label->start[i] == ';')
			outbuf_put(chain, "\\x3b");
		else
			outbuf_put_char(chain, row->label->start[i]);
	}
	summary->chain_lengths[row->depth] = chain->length;
}

static void draw_branch(const struct summary *summary, const struct aggregate_row *row)
{
	struct table *table = summary->table;
	char share[sizeof("-18446744073709551616.0%")] = "-";

	if (row->ends.timed && summary->root->time)
		snprintf(share, sizeof(share), "%.1f%%",
			 100.0 * (double)row->time / (double)summary->root->time);
	table_numeral(table, COLUMN("share", SHARE_WIDTH), share);
	if (table_begin_cell(table, COLUMN("function", -summary->function_width)))
		cells_put_branch(table, *row->label, row->depth, (size_t)summary->function_width);
}

static void end_row(const struct summary *summary, const struct aggregate_row *row)
{
	struct table *table = summary->table;

	if (summary->draws_tree)
		draw_branch(summary, row);
	else
		table_text(table, COLUMN("function", -summary->function_width), *row->label,
			   QUOTE_NONE);
	if (summary->query->is_tree && !summary->draws_tree)
		table_text(table, COLUMN("chain", 0),
			   (struct strview){ summary->chain.bytes, summary->chain.length },
			   QUOTE_NONE);
	if (table->format->has_names && summary->query->key_count && !row->key.bytes)
		table_numeral(table, COLUMN("other", 0), "true");
	else
		put_keys(summary, row);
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

static const char *spell_amount(char text[static WIDE_TEXT_SIZE], const struct table *table,
				struct amount amount)
{
	if (amount.kind < AMOUNT_INTEGER)
		return amount.kind == AMOUNT_NONE ? table->format->nothing : table->format->unknown;
	if (amount.kind == AMOUNT_REAL)
		return cells_spell_float(text, table, amount.number.real, false);
	return wide_spell(text, amount.number.integer, amount.decimals);
}

static void print_totals(const struct summary *summary, const struct aggregate_row *row)
{
	const struct query *query = summary->query;
	struct table *table = summary->table;
	char text[WIDE_TEXT_SIZE];

	begin_row(summary);
	table_number(table, COLUMN("calls", summary->calls_width), row->calls, 0);
	for (size_t i = 0; i < query->aggregate_count; i++)
		table_numeral(
			table, COLUMN(query->aggregates[i].column, summary->widths[i]),
			table->is_heading
				? ""
				: spell_amount(text, table,
					       aggregate_result(summary->aggregation, row, i)));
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

static void widen(int *width, size_t length)
{
	if (length > (size_t)*width)
		*width = (int)length;
}

/* A tree has many columns, so each is only as wide as its cells. The names get what is left. */
static void fit_tree(struct summary *summary)
{
	const struct aggregation *aggregation = summary->aggregation;
	const struct query *query = summary->query;
	char text[WIDE_TEXT_SIZE];
	size_t used = SHARE_WIDTH + GAP + query->key_count * (KEY_WIDTH + GAP) +
		      (query->interval ? SECONDS_WIDTH + GAP : 0) +
		      (query->histogram ? 2 * (COUNT_WIDTH + GAP) + BAR_WIDTH + GAP : 0);

	summary->calls_width = (int)strlen("calls");
	summary->function_width = (int)strlen("function");
	for (size_t k = 0; k < query->aggregate_count; k++)
		summary->widths[k] = (int)strlen(query->aggregates[k].column);
	for (size_t i = 0; i < aggregation->shown_count; i++) {
		const struct aggregate_row *row = aggregation->rows[i];

		widen(&summary->calls_width,
		      strlen(wide_spell(text, wide_of(row->calls, false), 0)));
		widen(&summary->function_width, 4 * (size_t)row->depth + row->label->length);
		for (size_t k = 0; k < query->aggregate_count; k++)
			widen(&summary->widths[k],
			      strlen(spell_amount(text, summary->table,
						  aggregate_result(aggregation, row, k))));
	}
	for (size_t k = 0; k < query->aggregate_count; k++)
		used += (size_t)summary->widths[k] + GAP;

	int room = cells_room(summary->table, used + (size_t)summary->calls_width + GAP);

	if (summary->function_width > room)
		summary->function_width = room;
}

void summary_print(const struct aggregation *aggregation, struct table *table)
{
	const struct run_plan *run = aggregation->run;
	const struct query *query = run->query;
	struct summary summary = {
		aggregation,
		query,
		table,
		cells_function_width(run->labels, run->plan->points.count, 0),
		COUNT_WIDTH,
		.widths = xcalloc(query->aggregate_count, sizeof(int)),
		.draws_tree = query->is_tree && table->format->is_aligned,
		.chain_lengths =
			xcalloc(query->is_tree ? aggregation->shown_count : 0, sizeof(size_t)),
	};

	for (size_t i = 0; i < query->aggregate_count; i++)
		summary.widths[i] = width_of(query, &query->aggregates[i]);
	if (summary.draws_tree)
		fit_tree(&summary);
	if (table->format->is_aligned && (aggregation->row_count || !query->interval))
		print_heading(&summary);
	for (size_t i = 0; i < aggregation->shown_count; i++) {
		if (query->is_tree)
			enter_row(&summary, aggregation->rows[i]);
		if (query->histogram)
			print_histogram(&summary, aggregation->rows[i]);
		else
			print_totals(&summary, aggregation->rows[i]);
	}
	free(summary.widths);
	free(summary.chain.bytes);
	free(summary.chain_lengths);
}
