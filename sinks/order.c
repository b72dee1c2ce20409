#include "sinks/order.h"

#include <stdlib.h>
#include <strings.h>

#include "run/packed.h"
#include "support/report.h"

struct column_search {
	const char *wanted;
	struct row_order found;
	bool is_found, is_exact;
	char *names;
};

/* Two values may differ only in their case. */
static void offer(struct column_search *search, const char *name, struct row_order order)
{
	bool is_exact = !strcmp(name, search->wanted);

	text_extend(&search->names, " ", name);
	if (strcasecmp(name, search->wanted) != 0 ||
	    (search->is_found && is_exact <= search->is_exact))
		return;
	search->found = order;
	search->is_found = true;
	search->is_exact = is_exact;
}

const char *order_choose(struct row_order *order, const struct query *query)
{
	struct column_search search = { .wanted = query->sort_column };

	*order = (struct row_order){ BY_CALLS, 0 };
	/* That is the total time. */
	if (query->is_tree && query->aggregate_count)
		*order = (struct row_order){ BY_AGGREGATE, 0 };
	for (size_t i = query->aggregate_count; i--;)
		if (query->aggregates[i].is_of_sum && query->aggregates[i].op == AGGREGATE_SUM)
			*order = (struct row_order){ BY_AGGREGATE, i };
	if (!search.wanted)
		return NULL;
	offer(&search, query->histogram ? "count" : "calls", (struct row_order){ BY_CALLS, 0 });
	for (size_t i = 0; i < query->aggregate_count; i++)
		offer(&search, query->aggregates[i].column, (struct row_order){ BY_AGGREGATE, i });
	offer(&search, "function", (struct row_order){ BY_FUNCTION, 0 });
	for (size_t i = 0; i < query->key_count; i++)
		offer(&search, query->keys[i], (struct row_order){ BY_KEY, i });

	AUTOFREE char *names = search.names;

	*order = search.found;
	return search.is_found ? NULL
			       : failure("--sort %s: no column has that name; the columns are %s",
					 search.wanted, names);
}

/* qsort() has no context, so each row brings along what it is sorted by. */
struct sorted_row {
	struct aggregate_row *row;
	struct amount amount;
	struct span key; /* one value's; none if that is unknown */
	bool is_by_function;
};

static struct span key_at(struct span keys, size_t index)
{
	struct value_readings readings;

	for (size_t i = 0; keys.size && i <= index; i++) {
		struct span start = keys;

		packed_take(&readings, &keys);
		if (i == index && readings.items[0].kind > READING_FAULT)
			return span_slice(start, 0, start.size - keys.size);
	}
	return (struct span){ 0 };
}

static int compare_rows(const void *left, const void *right)
{
	const struct sorted_row *first = left, *second = right;
	const struct aggregate_row *a = first->row, *b = second->row;
	int by_label = a->label == b->label ? 0 : strcmp(a->label->start, b->label->start);
	int order = first->is_by_function ? -by_label
					  : amounts_compare(&second->amount, &first->amount);

	if (!order)
		order = first->key.size && second->key.size
				? packed_compare(second->key, first->key)
				: !first->key.size - !second->key.size;
	if (order || a->calls != b->calls)
		return order ? order : a->calls > b->calls ? -1 : 1;
	if (by_label)
		return by_label;
	return a->key.size && b->key.size ? packed_compare(a->key, b->key)
					  : !a->key.size - !b->key.size;
}

static void sort_rows(const struct aggregation *aggregation)
{
	struct row_order order = aggregation->order;
	struct sorted_row *sorted = xcalloc(aggregation->row_count, sizeof(*sorted));

	for (size_t i = 0; i < aggregation->row_count; i++) {
		struct aggregate_row *row = sorted[i].row = aggregation->rows[i];

		sorted[i].is_by_function = order.column == BY_FUNCTION;
		if (order.column == BY_AGGREGATE)
			sorted[i].amount = aggregate_result(aggregation, row, order.index);
		if (order.column == BY_KEY)
			sorted[i].key = key_at(row->key, order.index);
	}
	qsort(sorted, aggregation->row_count, sizeof(*sorted), compare_rows);
	for (size_t i = 0; i < aggregation->row_count; i++)
		aggregation->rows[i] = sorted[i].row;
	free(sorted);
}

/* Takes the rows in their order, each with those above it, for as long as there is room. */
static void choose_shown(const struct aggregation *aggregation)
{
	size_t room = aggregation->shown_count;

	for (size_t i = 0; room && i < aggregation->row_count; i++) {
		size_t needed = 0;

		for (const struct aggregate_row *row = aggregation->rows[i];
		     row && !row->is_shown && needed <= room; row = row->parent)
			needed++;
		if (needed > room)
			continue;
		room -= needed;
		for (struct aggregate_row *row = aggregation->rows[i]; needed--; row = row->parent)
			row->is_shown = true;
	}
}

static void order_depth_first(struct aggregation *aggregation)
{
	struct aggregate_row **rows = aggregation->rows, *first = NULL;
	size_t count = 0, hidden_start = aggregation->row_count;

	choose_shown(aggregation);
	for (size_t i = aggregation->row_count; i--;) {
		struct aggregate_row *row = rows[i],
				     **siblings = row->parent ? &row->parent->first_child : &first;

		if (row->is_shown) {
			row->next_sibling = *siblings;
			*siblings = row;
		} else {
			rows[--hidden_start] = row;
		}
	}
	for (struct aggregate_row *row = first; row;) {
		rows[count++] = row;
		if (row->first_child) {
			row = row->first_child;
			continue;
		}
		while (row && !row->next_sibling)
			row = row->parent;
		row = row ? row->next_sibling : NULL;
	}
	aggregation->shown_count = count;
}

void order_rows(struct aggregation *aggregation)
{
	const struct query *query = aggregation->run->query;

	aggregation->shown_count = query->top && query->top < aggregation->row_count
					   ? (size_t)query->top
					   : aggregation->row_count;
	sort_rows(aggregation);
	if (query->is_tree)
		order_depth_first(aggregation);
}
