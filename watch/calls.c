#include "watch/calls.h"

#include <stdlib.h>

/* Stacks grow down, so no call lies above the one before it. */
struct thread {
	struct thread *next;
	struct call *calls;
	size_t depth, capacity;
	uint32_t id;
};

static struct thread **link_to(struct calls *calls, uint32_t id)
{
	struct thread **link = &calls->buckets[id % COUNT_OF(calls->buckets)];

	while (*link && (*link)->id != id)
		link = &(*link)->next;
	return link;
}

static void release(struct call *call)
{
	if (call->entry.bytes.bytes)
		free((void *)call->entry.bytes.bytes);
	call->entry.bytes.bytes = NULL;
}

static void unwind(struct thread *thread, size_t depth)
{
	while (thread->depth > depth)
		release(&thread->calls[--thread->depth]);
}

/*
 * Calls deeper than a new one are over, by longjmp or with their return unseen. Those at its level
 * may be over too, or be tail calls that will still return; so the newest of them stay.
 */
static void make_way(struct thread *thread, uint64_t stack)
{
	size_t depth = thread->depth, level;

	while (depth && thread->calls[depth - 1].stack < stack)
		depth--;
	unwind(thread, depth);
	for (level = depth; level && thread->calls[level - 1].stack == stack;)
		level--;
	if (level < depth && (depth - level == CALLS_MAX_TAIL_CALLS || depth == CALLS_MAX_DEPTH)) {
		release(&thread->calls[level]);
		thread->depth--;
		memmove(&thread->calls[level], &thread->calls[level + 1],
			(thread->depth - level) * sizeof(*thread->calls));
	}
}

void calls_enter(struct calls *calls, uint32_t thread_id, const struct call *call)
{
	struct thread **link = link_to(calls, thread_id), *thread;
	struct span bytes = call->entry.bytes;

	if (!*link)
		*link = allocate(1, sizeof(**link));
	thread = *link;
	thread->id = thread_id;
	make_way(thread, call->stack);
	if (thread->depth == CALLS_MAX_DEPTH)
		return;
	if (thread->depth == thread->capacity)
		thread->calls = grow(thread->calls, thread->capacity++, sizeof(*call));
	if (bytes.bytes)
		bytes.bytes = memcpy(allocate(1, bytes.size + 1), bytes.bytes, bytes.size);
	thread->calls[thread->depth] = *call;
	thread->calls[thread->depth++].entry.bytes = bytes;
}

const struct call *calls_leave(struct calls *calls, uint32_t thread_id, uint32_t point,
			       uint64_t stack)
{
	struct thread *thread = *link_to(calls, thread_id);
	struct call *match = NULL;

	/* The outermost call that fits, and of several at one level the newest. */
	for (size_t depth = thread ? thread->depth : 0; depth--;) {
		struct call *call = &thread->calls[depth];

		if (call->stack > stack || stack - call->stack < calls->least_popped)
			break;
		if (call->point == point && stack - call->stack <= calls->most_popped &&
		    (!match || call->stack > match->stack))
			match = call;
	}
	if (!match)
		return NULL;
	release(&calls->left);
	calls->left = *match;
	match->entry.bytes.bytes = NULL;
	unwind(thread, (size_t)(match - thread->calls));
	return &calls->left;
}

void calls_forget_thread(struct calls *calls, uint32_t thread_id)
{
	struct thread **link = link_to(calls, thread_id), *thread = *link;

	if (!thread)
		return;
	*link = thread->next;
	unwind(thread, 0);
	free(thread->calls);
	free(thread);
}

void calls_forget_all(struct calls *calls)
{
	for (size_t i = 0; i < COUNT_OF(calls->buckets); i++)
		while (calls->buckets[i])
			calls_forget_thread(calls, calls->buckets[i]->id);
	release(&calls->left);
}
