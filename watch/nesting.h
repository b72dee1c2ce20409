/* How watched calls lie inside each other, in a thread or a goroutine: depth and self time. */
#ifndef WATCH_NESTING_H
#define WATCH_NESTING_H

#include "watch/processes.h"

enum { NESTING_MAX_DEPTH = 32 }; /* a deeper call counts as that deep */

/* A call's place. */
struct nest {
	struct watched_process *process; /* NULL if it has none */
	uint64_t strand;                 /* the thread's ID, or the goroutine's address */
	uint64_t stack;                  /* UINT64_MAX for one that may move */
	uint64_t spent_before;
	unsigned depth;
};

/* The first three are set. */
void nesting_enter(struct nest *nest);
void nesting_leave(const struct nest *nest, bool has_returned);

/* Once for each timed call: what is left of its time after those that ended meanwhile. */
uint64_t nesting_self_time(const struct nest *nest, uint64_t duration);

#endif
