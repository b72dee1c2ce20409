/*
 * -c --tree: a row for each chain of calls. A call that ends is summed into its parent's rows, and
 * its own children with it. So an open call holds one row for each chain below it, however many
 * calls it has made.
 */
#include <stdlib.h>

#include "sinks/sinks.h"

enum { MAX_ROWS = 1000000 };

/* The rows under one row, or under one open call. Its address makes it their owner. */
struct row_set {
	struct aggregate_row *first;
	struct row_set *next_pending, *destination; /* while it waits to be merged or freed */
};

struct chains {
	struct collector collector;
	struct aggregation *aggregation;
	struct row_set *kept;
	size_t row_count; /* in all sets */
};

static void count_rows(struct chains *chains, int change)
{
	chains->row_count += (size_t)change;
	chains->collector.is_at_limit = chains->row_count >= MAX_ROWS;
}

static void link_row(struct row_set *set, struct aggregate_row *row)
{
	row->next_sibling = set->first;
	set->first = row;
}

/* A tree may be deeper than our own stack, so the sets wait in a list. */
static void put_off(struct row_set **pending, struct row_set *set, struct row_set *destination)
{
	set->destination = destination;
	set->next_pending = *pending;
	*pending = set;
}

/* Makes `*into` have the rows of `set` too: at once, or once the pending sets are merged. */
static void join(struct row_set **pending, struct row_set **into, struct row_set *set)
{
	if (set && *into)
		put_off(pending, set, *into);
	else if (set)
		*into = set;
}

/* Each row of a set goes to the set's destination; without one, it is freed. */
static void merge_pending(struct chains *chains, struct row_set *pending)
{
	for (struct row_set *set; (set = pending); free(set)) {
		pending = set->next_pending;
		for (struct aggregate_row *row = set->first, *next, *like = NULL; row; row = next) {
			next = row->next_sibling;
			aggregation_disown(chains->aggregation, set, row);
			if (set->destination &&
			    !(like = aggregation_adopt(chains->aggregation, set->destination,
						       row))) {
				link_row(set->destination, row);
				continue;
			}
			if (like)
				join(&pending, &like->children, row->children);
			else if (row->children)
				put_off(&pending, row->children, NULL);
			aggregation_free_row(chains->aggregation, row);
			count_rows(chains, -1);
		}
	}
}

static void merge(struct chains *chains, struct row_set **into, struct row_set *set)
{
	struct row_set *pending = NULL;

	join(&pending, into, set);
	merge_pending(chains, pending);
}

static struct row_set *set_of(void **branches)
{
	return *branches ? *branches : (*branches = xcalloc(1, sizeof(struct row_set)));
}

static void take_if_new(struct chains *chains, struct row_set *set, struct aggregate_row *row)
{
	if (row->calls)
		return;
	link_row(set, row);
	count_rows(chains, 1);
}

static void chains_add(struct collector *collector, void **siblings, const struct call *call,
		       void *children)
{
	struct chains *chains = (struct chains *)collector;
	struct row_set *set = set_of(siblings);
	struct aggregate_row *row = aggregation_row_of(chains->aggregation, set, call);

	take_if_new(chains, set, row);
	aggregation_count(chains->aggregation, row, call);
	if (call->is_timed)
		aggregation_time(chains->aggregation, row, call);
	merge(chains, &row->children, children);
}

static void chains_cut(struct collector *collector, void **siblings, const struct call *call)
{
	struct chains *chains = (struct chains *)collector;
	struct row_set *set = set_of(siblings);
	struct aggregate_row *row =
		aggregation_bare_row(chains->aggregation, set, &collector_cut_mark);

	take_if_new(chains, set, row);
	row->calls += call->count;
}

static void chains_keep(struct collector *collector, void *branches)
{
	struct chains *chains = (struct chains *)collector;

	merge(chains, &chains->kept, branches);
}

static void chains_drop(struct collector *collector, void *branches)
{
	struct row_set *pending = NULL;

	if (branches)
		put_off(&pending, branches, NULL);
	merge_pending((struct chains *)collector, pending);
}

static void list_set(struct chains *chains, struct row_set *set, struct aggregate_row *parent)
{
	for (struct aggregate_row *row = set ? set->first : NULL; row; row = row->next_sibling) {
		row->parent = parent;
		row->depth = parent ? parent->depth + 1 : 0;
		aggregation_disown(chains->aggregation, set, row);
		aggregation_list(chains->aggregation, row);
		count_rows(chains, -1);
	}
	free(set);
}

static void chains_flush(struct sink *sink, uint64_t time, uint64_t elapsed)
{
	struct chains *chains = (struct chains *)sink;
	struct aggregation *aggregation = chains->aggregation;

	list_set(chains, chains->kept, NULL);
	chains->kept = NULL;
	for (size_t i = 0; i < aggregation->row_count; i++)
		list_set(chains, aggregation->rows[i]->children, aggregation->rows[i]);
	aggregation_flush(aggregation, time, elapsed);
}

static void chains_free(struct sink *sink)
{
	struct chains *chains = (struct chains *)sink;

	chains_drop(&chains->collector, chains->kept);
}

struct collector *chains_collector(struct aggregation *aggregation)
{
	struct chains *chains = xcalloc(1, sizeof(*chains));

	chains->collector = (struct collector){
		.sink = { .flush = chains_flush, .free = chains_free, .needs = aggregation->needs },
		.add = chains_add,
		.cut = chains_cut,
		.keep = chains_keep,
		.drop = chains_drop,
		.limit = "1,000,000 chains",
	};
	chains->aggregation = aggregation;
	return &chains->collector;
}
