#include "kernel/births.h"

#include <stdlib.h>

#include "support/memory.h"

enum { MOST_UNBORN = 1 << 16 };

/* The ID that an earlier look found for this child, or for a stranger with its global ID; or 0. */
static pid_t early_id(const struct unborn *unborn, const struct birth *birth)
{
	return (pid_t)(uintptr_t)number_table_get(&unborn->living, birth->child, 0);
}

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

/* Should an early ID be a stranger's, the child's own is left over, and nothing is filled in. */
static void fill(const struct gap *gap, struct birth *end, bool precedes_task,
		 const struct unborn *unborn)
{
	const pid_t *next_id = gap->ids;
	size_t wanted = 0;

	for (const struct birth *birth = gap->start; birth < end; birth++)
		wanted += !early_id(unborn, birth);
	if (gap->start == end || wanted != gap->id_count || (!gap->follows_task && unborn->gone) ||
	    !are_in_sure_order(gap->start - gap->follows_task, end - !precedes_task))
		return;
	for (struct birth *birth = gap->start; birth < end; birth++)
		if (!(birth->local = early_id(unborn, birth)))
			birth->local = *next_id++;
}

static void fill_gaps(const struct look *look, const struct number_table *by_child,
		      const struct unborn *unborn)
{
	struct gap gap = { look->births, .ids = xcalloc(look->id_count, sizeof(pid_t)) };

	for (size_t i = 0; i < look->id_count; i++) {
		struct birth *living = number_table_get(by_child, (uint64_t)look->globals[i], 0);

		if (!look->globals[i])
			gap.ids[gap.id_count++] = look->first_id + (pid_t)i;
		if (!living || living < gap.start)
			continue;
		fill(&gap, living, true, unborn);
		gap = (struct gap){ living + 1, true, gap.ids, 0 };
	}
	if (look->birth_count)
		fill(&gap, look->births + look->birth_count, false, unborn);
	free(gap.ids);
}

static void carry_over(const struct look *look, const struct number_table *by_child,
		       struct unborn *unborn)
{
	for (size_t i = 0; i < look->birth_count; i++) {
		unborn->gone -= !early_id(unborn, &look->births[i]);
		number_table_set(&unborn->living, look->births[i].child, 0, NULL);
	}
	/* So many are strangers. */
	if (unborn->living.count > MOST_UNBORN) {
		free(unborn->living.slots);
		unborn->living = (struct number_table){ 0 };
	}
	for (size_t i = 0; i < look->id_count; i++) {
		uint64_t global = (uint64_t)look->globals[i];
		uintptr_t local = (uintptr_t)look->first_id + i;

		if (!global || number_table_get(by_child, global, 0))
			unborn->gone++;
		else /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			number_table_set(&unborn->living, global, 0, (void *)local);
	}
	/* A task that has gone was born before that, so its birth is here or never comes. */
	if (look->was_quiet)
		unborn->gone = 0;
}

void births_infer(const struct look *look, struct unborn *unborn)
{
	struct number_table by_child = { 0 };

	for (size_t i = 0; i < look->birth_count; i++)
		number_table_set(&by_child, look->births[i].child, 0, &look->births[i]);
	fill_gaps(look, &by_child, unborn);
	carry_over(look, &by_child, unborn);
	free(by_child.slots);
}
