/* The calls that each thread has entered and not left, so that a return finds its own entry. */
#ifndef WATCH_CALLS_H
#define WATCH_CALLS_H

#include "kernel/page.h"

/* Past these, a call's return finds no entry. The kernel itself follows only 64 at a time. */
enum { CALLS_MAX_DEPTH = 1024, CALLS_MAX_TAIL_CALLS = 64 };

struct call {
	struct record entry; /* with bytes only if they are needed at the return */
	uint64_t stack;
	uint32_t point;
	uint16_t source;  /* the index of the entry's event */
	bool is_rejected; /* by the filter */
};

/* Starts zeroed, but for the bounds on how far a return has moved the stack pointer up. */
struct calls {
	unsigned least_popped, most_popped;
	struct thread *buckets[1024];
	struct call left;
};

/* Copies the entry's bytes. Every entry must be given, or else all be forgotten. */
void calls_enter(struct calls *calls, uint32_t thread_id, const struct call *call);

/* The call that returns, valid until the next of these functions; or NULL. */
const struct call *calls_leave(struct calls *calls, uint32_t thread_id, uint32_t point,
			       uint64_t stack);

void calls_forget_thread(struct calls *calls, uint32_t thread_id);
void calls_forget_all(struct calls *calls); /* also frees */

#endif
