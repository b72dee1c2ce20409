#include "watch/nesting.h"

#include "support/memory.h"

struct strand {
	uint64_t spent; /* the sum of the self times */
	unsigned depth;
	uint64_t stacks[NESTING_MAX_DEPTH + 1]; /* of the open calls; 0 for one that is over */
};

static struct strand *strand_of(const struct nest *nest)
{
	struct number_table *strands = &nest->process->strands;
	struct strand *strand = number_table_get(strands, nest->strand, 0);

	if (!strand) {
		strand = allocate(1, sizeof(*strand));
		number_table_set(strands, nest->strand, 0, strand);
	}
	return strand;
}

void nesting_enter(struct nest *nest)
{
	struct strand *strand = strand_of(nest);

	/* An exception or longjmp has left those that lie deeper. */
	while (strand->depth && strand->stacks[strand->depth - 1] < nest->stack)
		strand->depth--;
	nest->depth = strand->depth;
	nest->spent_before = strand->spent;
	strand->stacks[strand->depth] = nest->stack;
	strand->depth += strand->depth < NESTING_MAX_DEPTH;
}

void nesting_leave(const struct nest *nest, bool has_returned)
{
	struct strand *strand = strand_of(nest);

	if (has_returned && nest->depth < strand->depth)
		strand->depth = nest->depth;
	else if (strand->stacks[nest->depth] == nest->stack)
		strand->stacks[nest->depth] = 0;
}

uint64_t nesting_self_time(const struct nest *nest, uint64_t duration)
{
	struct strand *strand = strand_of(nest);
	uint64_t inside = strand->spent - nest->spent_before;
	/* Coroutines that take turns in one thread need not nest. */
	uint64_t self_time = inside < duration ? duration - inside : 0;

	strand->spent += self_time;
	return self_time;
}
