/* How calls lie inside each other: a stack of the open calls of each thread or goroutine. */
#ifndef RUN_NESTING_H
#define RUN_NESTING_H

#include "run/call.h"
#include "run/processes.h"

/*
 * Gives a call its parent, its depth and its `within`, once its `nest` names a stack and a stack
 * pointer. The calls that lie deeper than that pointer were left by an exception or longjmp(), and
 * are popped.
 */
void nesting_locate(struct call_pool *pool, struct call *call);

/* Pops the calls that a stack pointer in `nest` shows to have been left, even one that has it. */
void nesting_unwind(struct call_pool *pool, const struct nest *nest);

/* After nesting_locate(), for a call that a sink has taken. */
void nesting_push(struct call *call);

/* Before a timed call's end is given to the sink; and after, if the sink has taken it. */
uint64_t nesting_child_time(const struct call *call);
void nesting_add_self_time(const struct call *call);

/* The call has ended. */
void nesting_leave(struct call_pool *pool, struct call *call, bool has_returned);

/* Whether no later hit has shown that the call's frame has gone. */
bool nesting_may_stand(const struct call *call);

void nesting_end_thread(struct call_pool *pool, struct traced_process *process, uint32_t thread);
void nesting_end_process(struct call_pool *pool, struct traced_process *process);

/*
 * A timed call's `time`, less that of the calls inside it that were given the same `row`. So a
 * row's results add up to the time of its outermost calls. `counted` starts zeroed, and the owner
 * frees its items.
 */
uint64_t nesting_uncounted_time(struct number_table *counted, const struct call *call, uint32_t row,
				uint64_t time);

#endif
