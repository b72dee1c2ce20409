/* The spans without a key, in a stack for each thread or goroutine. Empty when zeroed. */
#ifndef SINKS_SPAN_STACKS_H
#define SINKS_SPAN_STACKS_H

#include "sinks/open_spans.h"

struct span_stacks {
	struct number_table by_thread;
	size_t count; /* of all their levels */
};

struct span_level {
	struct open_span *span; /* NULL for a beginning that was left out, but still takes an end */
	uint64_t start;
	uint64_t child_time;    /* of the spans inside it that have ended */
	uint64_t parent_number; /* these two are of a span that begins inside it */
	uint32_t depth;
};

/* Each function takes the thread from a call's `nest`. */

/* Zeroed if no span is open there. */
struct span_level span_stacks_top(const struct span_stacks *stacks, const struct nest *nest);

/* Whether the next beginning would be past the limit, so that its `span` must be NULL. */
bool span_stacks_are_full(const struct span_stacks *stacks, const struct nest *nest);

void span_stacks_push(struct span_stacks *stacks, const struct nest *nest, struct open_span *span,
		      uint64_t start);

/* Returns false if no span is open there. */
bool span_stacks_pop(struct span_stacks *stacks, const struct nest *nest, struct span_level *level);

/* These two are for the levels that are left after a pop. */
struct open_starts span_stacks_starts(const struct span_stacks *stacks, const struct nest *nest);
void span_stacks_add_child_time(const struct span_stacks *stacks, const struct nest *nest,
				uint64_t time);

#endif
