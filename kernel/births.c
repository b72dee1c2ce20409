#include "kernel/births.h"

#include <stdlib.h>

#include "support/hashtable.h"
#include "support/memory.h"

/* Two threads that fork at once may get their IDs in another order than their records. */
static bool are_in_sure_order(const struct birth *first, const struct birth *last)
{
	for (; first < last; first++)
		if (first[1].parent != first->parent && first[1].parent != first->child)
			return false;
	return true;
}

/* What lies between two tasks that still live, or between one and an end. */
struct gap {
	struct birth *start;
	bool follows_task; /* start[-1] is one of those */
	pid_t *ids;        /* that are gone */
	size_t id_count;
};

static void fill(const struct gap *gap, struct birth *end, bool precedes_task)
{
	if (gap->id_count && gap->id_count == (size_t)(end - gap->start) &&
	    are_in_sure_order(gap->start - gap->follows_task, end - !precedes_task))
		for (size_t i = 0; i < gap->id_count; i++)
			gap->start[i].local = gap->ids[i];
}

void births_infer(struct birth *births, size_t count, const struct id_range *range)
{
	struct gap gap = { births, .ids = xcalloc(range->count, sizeof(pid_t)) };
	struct number_table by_child = { 0 };

	for (size_t i = 0; i < count; i++)
		number_table_set(&by_child, births[i].child, 0, &births[i]);
	for (size_t i = 0; i < range->count; i++) {
		struct birth *living = number_table_get(&by_child, (uint64_t)range->globals[i], 0);

		if (!range->globals[i])
			gap.ids[gap.id_count++] = range->first + (pid_t)i;
		if (!living || living < gap.start)
			continue;
		if (gap.follows_task || range->has_sure_start)
			fill(&gap, living, true);
		gap = (struct gap){ living + 1, true, gap.ids, 0 };
	}
	if (count && (gap.follows_task || range->has_sure_start))
		fill(&gap, births + count, false);
	free(gap.ids);
	free(by_child.slots);
}
