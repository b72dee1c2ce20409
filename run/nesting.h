/* How watched calls lie inside each other, in a thread or a goroutine. */
#ifndef RUN_NESTING_H
#define RUN_NESTING_H

#include "run/processes.h"

/* A call's place. */
struct nest {
	struct watched_process *process; /* NULL if it has none */
	uint64_t thread_stack;           /* the thread's ID, or the goroutine's address */
	uint64_t stack; /* lower in a deeper call; UINT64_MAX if that is not known */
	uint64_t start; /* the time of its entry */
	uint32_t point;
	bool shares_thread_stack; /* with other goroutines, so what seems to lie inside it may not
				   */

	uint64_t spent_before;
	unsigned depth;
	bool may_recur; /* a call of the same point may be open around it */
};

/* Fills in the last three. */
void nesting_enter(struct nest *nest);
void nesting_leave(const struct nest *nest, bool has_returned);

/* For a hit that gets no place. It still ends the calls below its stack pointer. */
void nesting_pass(const struct nest *nest);

/* Whether no later hit has shown that its frame has gone. */
bool nesting_may_stand(const struct nest *nest);

/* Once for each timed call: what is left of its time after those that ended meanwhile. */
uint64_t nesting_self_time(const struct nest *nest, uint64_t duration);

/*
 * The same, but only after the calls that were given the same `row`. So a row's results add up to
 * the times of its outermost calls. `counted` starts zeroed, and the owner frees its items.
 */
uint64_t nesting_uncounted_time(struct number_table *counted, const struct nest *nest, uint32_t row,
				uint64_t duration);

#endif
