#include "run/nesting.h"

#include <stdlib.h>

#include "support/search.h"

/* Real stacks are far less deep. Only calls that share one stack pointer can pile up to this. */
enum { MAX_DEPTH = 1000000 };

struct thread_stack {
	uint64_t self_time; /* of all its calls that have ended */
	unsigned depth, capacity;
	struct call *calls[];
};

/* NULL before its first call, and after the end of its thread. */
static struct thread_stack *stack_at(const struct nest *nest)
{
	return number_table_get(&nest->process->thread_stacks, nest->stack_id, 0);
}

static struct thread_stack *stack_of(const struct call *call)
{
	return stack_at(&call->nest);
}

static struct call *top_of(const struct thread_stack *stack)
{
	return stack && stack->depth ? stack->calls[stack->depth - 1] : NULL;
}

static void pop(struct call_pool *pool, struct thread_stack *stack)
{
	struct call *call = stack->calls[--stack->depth];

	call->nest.is_on_stack = false;
	call->parent = NULL;
	call_pool_release(pool, call);
}

void nesting_locate(struct call_pool *pool, struct call *call)
{
	struct thread_stack *stack = stack_of(call);
	struct nest *nest = &call->nest;

	while ((call->parent = top_of(stack)) &&
	       call->parent->nest.stack_pointer < nest->stack_pointer)
		pop(pool, stack);

	/* Points lie in one array, so neighbours get different bits. */
	uint64_t own = UINT64_C(1) << (uintptr_t)call->point / sizeof(*call->point) % 64;
	uint64_t around = call->parent ? call->parent->nest.points : 0;

	const struct call *parent = call->parent;

	call->depth = parent ? parent->depth + (call_side(parent) == SIDE_MAIN) : 0;
	call->within = parent && call_side(parent) != SIDE_WITHIN ? parent->within : parent;
	nest->time_before = stack ? stack->self_time : 0;
	nest->may_recur = around & own && !nest->shares_stack;
	nest->points = around | own;
}

void nesting_unwind(struct call_pool *pool, const struct nest *nest)
{
	struct thread_stack *stack = stack_at(nest);

	while (top_of(stack) && top_of(stack)->nest.stack_pointer <= nest->stack_pointer)
		pop(pool, stack);
}

static struct thread_stack *make_room(const struct call *call)
{
	struct thread_stack *stack = stack_of(call);
	struct thread_stack heading = stack ? *stack : (struct thread_stack){ 0 };

	if (heading.depth < heading.capacity)
		return stack;
	heading.capacity = 2 * heading.capacity + 4;
	stack = xreallocarray(stack, 1, sizeof(*stack) + heading.capacity * sizeof(struct call *));
	*stack = heading;
	number_table_set(&call->nest.process->thread_stacks, call->nest.stack_id, 0, stack);
	return stack;
}

void nesting_push(struct call *call)
{
	struct thread_stack *stack = make_room(call);

	if (call_side(call) == SIDE_WITHIN)
		call->within = NULL;
	call->nest.holds_within = call->within;
	if (call->within)
		((struct call *)call->within)->nest.holders++;
	if (stack->depth == MAX_DEPTH) {
		call->parent = NULL;
		return;
	}
	stack->calls[stack->depth++] = call;
	call->nest.first_id = call->nest.stack_id;
	call->nest.is_on_stack = true;
}

uint64_t nesting_child_time(const struct call *call)
{
	const struct thread_stack *stack = stack_of(call);

	return stack ? stack->self_time - call->nest.time_before : 0;
}

void nesting_add_self_time(const struct call *call)
{
	struct thread_stack *stack = stack_of(call);

	if (stack)
		stack->self_time += call_self_time(call);
}

void nesting_leave(struct call_pool *pool, struct call *call, bool has_returned)
{
	if (!call->nest.is_on_stack)
		return;
	/* The calls above it may still run, as after a tail call. It goes once they have. */
	if (!has_returned && !call->nest.shares_stack) {
		call->nest.stack_pointer = 0;
		return;
	}

	struct thread_stack *stack =
		number_table_get(&call->nest.process->thread_stacks, call->nest.first_id, 0);

	while (call->nest.is_on_stack)
		pop(pool, stack);
}

bool nesting_may_stand(const struct call *call)
{
	return call->nest.shares_stack || call->nest.is_on_stack;
}

static void free_stack(struct call_pool *pool, struct thread_stack *stack)
{
	while (top_of(stack))
		pop(pool, stack);
	free(stack);
}

void nesting_end_thread(struct call_pool *pool, struct traced_process *process, uint32_t thread)
{
	struct thread_stack *stack = number_table_get(&process->thread_stacks, thread, 0);

	if (!stack)
		return;
	free_stack(pool, stack);
	number_table_set(&process->thread_stacks, thread, 0, NULL);
}

void nesting_end_process(struct call_pool *pool, struct traced_process *process)
{
	for (size_t i = 0; i < process->thread_stacks.capacity; i++)
		free_stack(pool, process->thread_stacks.slots[i].item);
	free(process->thread_stacks.slots);
}

/* A row's ended calls in one thread stack, by their starts. A call that is open may cover them. */
struct counted_calls {
	size_t count, capacity;
	struct counted_call {
		uint64_t start, time;
	} items[];
};

static uint64_t start_at(const void *stack, size_t index)
{
	return ((const struct thread_stack *)stack)->calls[index]->start;
}

static size_t open_calls_up_to(const struct open_starts *starts, uint64_t time)
{
	return search_first(starts->stack, starts->count, time + 1, starts->at);
}

static struct open_starts starts_around(const struct call *call)
{
	if (call->span)
		return call->span->outer;

	const struct thread_stack *stack = stack_of(call);

	return (struct open_starts){ stack, stack ? stack->depth : 0, start_at };
}

/* Ended calls that lie in the same open calls need only their sum, which bounds their number. */
static void merge_siblings(struct counted_calls *calls, const struct open_starts *starts)
{
	for (; calls->count > 1; calls->count--) {
		struct counted_call *last = &calls->items[calls->count - 1], *previous = last - 1;

		if (open_calls_up_to(starts, previous->start) !=
		    open_calls_up_to(starts, last->start))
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

uint64_t nesting_uncounted_time(struct number_table *counted, const struct call *call, uint32_t row,
				uint64_t time)
{
	const struct nest *nest = &call->nest;
	uint64_t key = (uint64_t)nest->process->lineage << 32 | row;
	uint64_t inside = 0;
	struct counted_calls *calls = number_table_get(counted, key, nest->stack_id);
	struct open_starts starts =
		nest->may_recur ? starts_around(call) : (struct open_starts){ 0 };

	while (calls && calls->count && calls->items[calls->count - 1].start >= call->start)
		inside += calls->items[--calls->count].time;
	if (starts.stack) {
		if (calls)
			merge_siblings(calls, &starts);
		number_table_set(counted, key, nest->stack_id,
				 keep_call(calls, (struct counted_call){ call->start, time }));
	} else if (calls) {
		free(calls);
		number_table_set(counted, key, nest->stack_id, NULL);
	}
	return inside < time ? time - inside : 0;
}
