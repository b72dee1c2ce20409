#include "watch/nesting.h"

#include <stdlib.h>

#include "support/memory.h"
#include "support/search.h"

/* Where a strand is shared, nothing else keeps the calls that are over from piling up. */
enum { MAX_SHARED_DEPTH = 32 };

struct open_call {
	uint64_t start;  /* first, for sorted.h */
	uint64_t stack;  /* 0 if the call is over */
	uint64_t points; /* a bit for its own, and for that of each call around it; points share
			    bits */
};

struct strand {
	uint64_t spent; /* the sum of the self times */
	unsigned depth, capacity;
	struct open_call calls[];
};

/* NULL before its first call, and after the end of its thread. */
static struct strand *strand_of(const struct nest *nest)
{
	return number_table_get(&nest->process->strands, nest->strand, 0);
}

/* An exception or longjmp has left the calls that lie deeper than the hit. */
static void unwind(struct strand *strand, uint64_t stack)
{
	while (strand && strand->depth && strand->calls[strand->depth - 1].stack < stack)
		strand->depth--;
}

void nesting_pass(const struct nest *nest)
{
	unwind(strand_of(nest), nest->stack);
}

static struct strand *make_room(struct strand *strand, const struct nest *nest)
{
	struct strand heading = strand ? *strand : (struct strand){ 0 };

	if (heading.depth < heading.capacity)
		return strand;
	heading.capacity = 2 * heading.capacity + 4;
	strand = xreallocarray(strand, 1,
			       sizeof(*strand) + heading.capacity * sizeof(*strand->calls));
	*strand = heading;
	number_table_set(&nest->process->strands, nest->strand, 0, strand);
	return strand;
}

void nesting_enter(struct nest *nest)
{
	struct strand *strand = strand_of(nest);

	unwind(strand, nest->stack);
	strand = make_room(strand, nest);

	uint64_t point = UINT64_C(1) << nest->point % 64;
	uint64_t around = strand->depth ? strand->calls[strand->depth - 1].points : 0;

	nest->depth = strand->depth;
	nest->spent_before = strand->spent;
	nest->may_recur = around & point && !nest->shares_strand;
	if (!nest->shares_strand || strand->depth < MAX_SHARED_DEPTH)
		strand->calls[strand->depth++] =
			(struct open_call){ nest->start, nest->stack, around | point };
}

static bool is_listed(const struct strand *strand, const struct nest *nest)
{
	return strand && nest->depth < strand->depth &&
	       strand->calls[nest->depth].start == nest->start;
}

void nesting_leave(const struct nest *nest, bool has_returned)
{
	struct strand *strand = strand_of(nest);

	if (!is_listed(strand, nest))
		return;
	if (has_returned)
		strand->depth = nest->depth;
	else
		strand->calls[nest->depth].stack = 0;
}

bool nesting_may_stand(const struct nest *nest)
{
	return nest->shares_strand || is_listed(strand_of(nest), nest);
}

uint64_t nesting_self_time(const struct nest *nest, uint64_t duration)
{
	struct strand *strand = strand_of(nest);

	if (!strand)
		return duration;

	uint64_t inside = strand->spent - nest->spent_before;
	/* Coroutines that take turns in one thread need not nest. */
	uint64_t self_time = inside < duration ? duration - inside : 0;

	strand->spent += self_time;
	return self_time;
}

/* A row's ended calls in one strand, by their starts. A call that is open may cover them. */
struct counted_calls {
	size_t count, capacity;
	struct counted_call {
		uint64_t start, time;
	} items[];
};

static size_t open_calls_up_to(const struct strand *strand, uint64_t time)
{
	return sorted_below(strand->calls, strand->depth, sizeof(*strand->calls), time + 1);
}

/* Calls that lie in the same open calls need only their sum, so there are no more than those. */
static void merge_siblings(struct counted_calls *calls, const struct strand *strand)
{
	for (; calls->count > 1; calls->count--) {
		struct counted_call *last = &calls->items[calls->count - 1], *previous = last - 1;

		if (open_calls_up_to(strand, previous->start) !=
		    open_calls_up_to(strand, last->start))
			return;
		previous->time += last->time;
	}
}

static struct counted_calls *keep_call(struct counted_calls *calls, struct counted_call call)
{
	struct counted_calls heading = calls ? *calls : (struct counted_calls){ 0 };

	if (!calls || heading.count == heading.capacity) {
		heading.capacity = 2 * heading.capacity + 2;
		calls = xreallocarray(calls, 1, sizeof(*calls) + heading.capacity * sizeof(call));
		*calls = heading;
	}
	calls->items[calls->count++] = call;
	return calls;
}

uint64_t nesting_uncounted_time(struct number_table *counted, const struct nest *nest, uint32_t row,
				uint64_t duration)
{
	uint64_t key = (uint64_t)nest->process->number << 32 | row, inside = 0;
	struct counted_calls *calls = number_table_get(counted, key, nest->strand);
	const struct strand *strand = strand_of(nest);

	while (calls && calls->count && calls->items[calls->count - 1].start >= nest->start)
		inside += calls->items[--calls->count].time;
	if (nest->may_recur && strand) {
		if (calls)
			merge_siblings(calls, strand);
		number_table_set(counted, key, nest->strand,
				 keep_call(calls, (struct counted_call){ nest->start, duration }));
	} else if (calls) {
		free(calls);
		number_table_set(counted, key, nest->strand, NULL);
	}
	return inside < duration ? duration - inside : 0;
}
