#include "run/nesting.h"

#include <stdlib.h>

#include "support/memory.h"
#include "support/search.h"

/* Where a thread stack is shared, nothing else keeps the calls that are over from piling up. */
enum { MAX_SHARED_DEPTH = 32 };

struct open_call {
	uint64_t start;  /* first, for sorted.h */
	uint64_t stack;  /* 0 if the call is over */
	uint64_t points; /* a bit for its own, and for that of each call around it; points share
			    bits */
};

struct thread_stack {
	uint64_t spent; /* the sum of the self times */
	unsigned depth, capacity;
	struct open_call calls[];
};

/* NULL before its first call, and after the end of its thread. */
static struct thread_stack *thread_stack_of(const struct nest *nest)
{
	return number_table_get(&nest->process->thread_stacks, nest->thread_stack, 0);
}

/* An exception or longjmp has left the calls that lie deeper than the hit. */
static void unwind(struct thread_stack *thread_stack, uint64_t stack)
{
	while (thread_stack && thread_stack->depth &&
	       thread_stack->calls[thread_stack->depth - 1].stack < stack)
		thread_stack->depth--;
}

void nesting_pass(const struct nest *nest)
{
	unwind(thread_stack_of(nest), nest->stack);
}

static struct thread_stack *make_room(struct thread_stack *thread_stack, const struct nest *nest)
{
	struct thread_stack heading = thread_stack ? *thread_stack : (struct thread_stack){ 0 };

	if (heading.depth < heading.capacity)
		return thread_stack;
	heading.capacity = 2 * heading.capacity + 4;
	thread_stack = xreallocarray(thread_stack, 1,
				     sizeof(*thread_stack) +
					     heading.capacity * sizeof(*thread_stack->calls));
	*thread_stack = heading;
	number_table_set(&nest->process->thread_stacks, nest->thread_stack, 0, thread_stack);
	return thread_stack;
}

void nesting_enter(struct nest *nest)
{
	struct thread_stack *thread_stack = thread_stack_of(nest);

	unwind(thread_stack, nest->stack);
	thread_stack = make_room(thread_stack, nest);

	uint64_t point = UINT64_C(1) << nest->point % 64;
	uint64_t around =
		thread_stack->depth ? thread_stack->calls[thread_stack->depth - 1].points : 0;

	nest->depth = thread_stack->depth;
	nest->spent_before = thread_stack->spent;
	nest->may_recur = around & point && !nest->shares_thread_stack;
	if (!nest->shares_thread_stack || thread_stack->depth < MAX_SHARED_DEPTH)
		thread_stack->calls[thread_stack->depth++] =
			(struct open_call){ nest->start, nest->stack, around | point };
}

static bool is_listed(const struct thread_stack *thread_stack, const struct nest *nest)
{
	return thread_stack && nest->depth < thread_stack->depth &&
	       thread_stack->calls[nest->depth].start == nest->start;
}

void nesting_leave(const struct nest *nest, bool has_returned)
{
	struct thread_stack *thread_stack = thread_stack_of(nest);

	if (!is_listed(thread_stack, nest))
		return;
	if (has_returned)
		thread_stack->depth = nest->depth;
	else
		thread_stack->calls[nest->depth].stack = 0;
}

bool nesting_may_stand(const struct nest *nest)
{
	return nest->shares_thread_stack || is_listed(thread_stack_of(nest), nest);
}

uint64_t nesting_self_time(const struct nest *nest, uint64_t duration)
{
	struct thread_stack *thread_stack = thread_stack_of(nest);

	if (!thread_stack)
		return duration;

	uint64_t inside = thread_stack->spent - nest->spent_before;
	/* Coroutines that take turns in one thread need not nest. */
	uint64_t self_time = inside < duration ? duration - inside : 0;

	thread_stack->spent += self_time;
	return self_time;
}

/* A row's ended calls in one thread stack, by their starts. A call that is open may cover them. */
struct counted_calls {
	size_t count, capacity;
	struct counted_call {
		uint64_t start, time;
	} items[];
};

static size_t open_calls_up_to(const struct thread_stack *thread_stack, uint64_t time)
{
	return sorted_below(thread_stack->calls, thread_stack->depth, sizeof(*thread_stack->calls),
			    time + 1);
}

/* Calls that lie in the same open calls need only their sum, so there are no more than those. */
static void merge_siblings(struct counted_calls *calls, const struct thread_stack *thread_stack)
{
	for (; calls->count > 1; calls->count--) {
		struct counted_call *last = &calls->items[calls->count - 1], *previous = last - 1;

		if (open_calls_up_to(thread_stack, previous->start) !=
		    open_calls_up_to(thread_stack, last->start))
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
	struct counted_calls *calls = number_table_get(counted, key, nest->thread_stack);
	const struct thread_stack *thread_stack = thread_stack_of(nest);

	while (calls && calls->count && calls->items[calls->count - 1].start >= nest->start)
		inside += calls->items[--calls->count].time;
	if (nest->may_recur && thread_stack) {
		if (calls)
			merge_siblings(calls, thread_stack);
		number_table_set(counted, key, nest->thread_stack,
				 keep_call(calls, (struct counted_call){ nest->start, duration }));
	} else if (calls) {
		free(calls);
		number_table_set(counted, key, nest->thread_stack, NULL);
	}
	return inside < duration ? duration - inside : 0;
}
