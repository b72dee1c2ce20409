/* -t --tree: holds the calls of a tree until it is judged, then passes them on in order. */
#include <stdlib.h>

#include "sinks/sinks.h"

enum { MAX_BYTES = 512 << 20 };

/* Siblings make a ring, and their branches point at the last of them. */
struct held_call {
	struct held_call *next;
	struct held_call *children, *parent;
	struct call *call;
	size_t size;
};

struct held_trees {
	struct collector collector;
	size_t size; /* of all that it holds */
};

static void held_add(struct collector *collector, void **siblings, const struct call *call,
		     void *children)
{
	struct held_trees *trees = (struct held_trees *)collector;
	struct held_call *held = xcalloc(1, sizeof(*held)), *last = *siblings;

	held->size = sizeof(*held);
	held->call = call_clone(call, &held->size);
	held->children = children;
	held->next = last ? last->next : held;
	if (last)
		last->next = held;
	*siblings = held;
	trees->size += held->size;
	collector->is_at_limit = trees->size >= MAX_BYTES;
}

static void held_cut(struct collector *collector, void **siblings, const struct call *call)
{
	const struct held_call *last = *siblings;

	if (last && last->call->label == &collector_cut_mark)
		last->call->count++;
	else
		held_add(collector, siblings,
			 &(struct call){ .point = call->point,
					 .label = &collector_cut_mark,
					 .task = call->task,
					 .nest = call->nest,
					 .count = 1,
					 .start = call->start,
					 .is_instant = true,
					 .is_cut_mark = true },
			 NULL);
}

/* Takes the first call out of a ring, or returns NULL. */
static struct held_call *take_first(struct held_call **last)
{
	struct held_call *first = *last ? (*last)->next : NULL;

	if (first == *last)
		*last = NULL;
	else
		(*last)->next = first->next;
	return first;
}

/* Frees the calls, after giving them to any sink. A tree may be deeper than our own stack. */
static void release(struct held_trees *trees, struct held_call *roots, struct sink *sink)
{
	unsigned depth = 0;

	for (struct held_call *open = NULL, *next;
	     (next = take_first(open ? &open->children : &roots)) || open;) {
		if (next) {
			next->parent = open;
			next->call->depth = depth++;
			if (sink)
				sink->begin(sink, next->call);
			open = next;
			continue;
		}
		if (sink && !open->call->is_instant)
			sink->end(sink, open->call, open->call->ending);
		next = open->parent;
		trees->size -= open->size;
		free(open->call);
		free(open);
		open = next;
		depth--;
	}
	trees->collector.is_at_limit = trees->size >= MAX_BYTES;
}

static void held_keep(struct collector *collector, void *branches)
{
	release((struct held_trees *)collector, branches, collector->sink.next);
}

static void held_drop(struct collector *collector, void *branches)
{
	release((struct held_trees *)collector, branches, NULL);
}

struct collector *held_trees_collector(struct sink *next)
{
	struct held_trees *trees = xcalloc(1, sizeof(*trees));

	trees->collector = (struct collector){ .sink.next = next,
					       .add = held_add,
					       .cut = held_cut,
					       .keep = held_keep,
					       .drop = held_drop,
					       .limit = "512 MiB of trees that have not ended" };
	return &trees->collector;
}
