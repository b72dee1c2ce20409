#include "sinks/span_stacks.h"

#include <stdlib.h>

struct span_stack {
	size_t count, capacity;
	uint64_t excess; /* the beginnings past the limit, which lie above all the levels */
	struct span_level levels[];
};

static struct span_stack *stack_of(const struct span_stacks *stacks, const struct nest *nest)
{
	return number_table_get(&stacks->by_thread, nest->stack_id, nest->process->lineage);
}

static void set_stack(struct span_stacks *stacks, const struct nest *nest, struct span_stack *stack)
{
	number_table_set(&stacks->by_thread, nest->stack_id, nest->process->lineage, stack);
}

struct span_level span_stacks_top(const struct span_stacks *stacks, const struct nest *nest)
{
	const struct span_stack *stack = stack_of(stacks, nest);

	return stack ? stack->levels[stack->count - 1] : (struct span_level){ 0 };
}

bool span_stacks_are_full(const struct span_stacks *stacks, const struct nest *nest)
{
	const struct span_stack *stack = stack_of(stacks, nest);

	return stacks->count == OPEN_SPANS_MAX || (stack && stack->excess);
}

void span_stacks_push(struct span_stacks *stacks, const struct nest *nest, struct open_span *span,
		      uint64_t start)
{
	struct span_stack *stack = stack_of(stacks, nest);
	struct span_stack heading = stack ? *stack : (struct span_stack){ 0 };
	struct span_level top = span_stacks_top(stacks, nest);

	/* Without a stack there is no span that its end could be taken for. */
	if (span_stacks_are_full(stacks, nest)) {
		if (stack)
			stack->excess++;
		return;
	}
	if (!stack || heading.count == heading.capacity) {
		heading.capacity = 2 * heading.capacity + 1;
		stack = xreallocarray(
			stack, 1, sizeof(*stack) + heading.capacity * sizeof(struct span_level));
		*stack = heading;
		set_stack(stacks, nest, stack);
	}
	stack->levels[stack->count++] =
		(struct span_level){ span, start, 0, span ? span->number : top.parent_number,
				     top.depth + (span != NULL) };
	stacks->count++;
}

bool span_stacks_pop(struct span_stacks *stacks, const struct nest *nest, struct span_level *level)
{
	struct span_stack *stack = stack_of(stacks, nest);

	if (!stack)
		return false;
	if (stack->excess) {
		stack->excess--;
		*level = (struct span_level){ 0 };
		return true;
	}
	*level = stack->levels[--stack->count];
	stacks->count--;
	if (!stack->count) {
		set_stack(stacks, nest, NULL);
		free(stack);
	}
	return true;
}

static uint64_t start_at(const void *stack, size_t index)
{
	return ((const struct span_stack *)stack)->levels[index].start;
}

struct open_starts span_stacks_starts(const struct span_stacks *stacks, const struct nest *nest)
{
	const struct span_stack *stack = stack_of(stacks, nest);

	return (struct open_starts){ stack, stack ? stack->count : 0, start_at };
}

void span_stacks_add_child_time(const struct span_stacks *stacks, const struct nest *nest,
				uint64_t time)
{
	struct span_stack *stack = stack_of(stacks, nest);

	if (stack)
		stack->levels[stack->count - 1].child_time += time;
}
