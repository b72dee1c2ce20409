/*
 * The trees of the calls that are open. Each thread or goroutine has a CURRENT chain, from the
 * innermost of its calls to a root. A call that a hit shows not to be running is SUSPENDED, as when
 * its coroutine has given way, and its chain is current again once it is seen to go on.
 *
 * Every call ends before its parent, and as soon as a hit proves that it has been left. One that
 * may live on another stack than its parent's becomes a root if it outlasts that parent.
 *
 * Stack pointers are those of `nest`, which for a callee is what its first instruction sees.
 */
#ifndef RUN_TREES_H
#define RUN_TREES_H

#include "run/call.h"

/* Gets each call once. With `is_own_hit`, it is the one that trees_end() was given. */
typedef void tree_handler(struct call *call, enum ending ending, const struct hit *hit,
			  bool is_own_hit, void *context);

struct trees {
	tree_handler *on_end;
	void *context;
	uint64_t detached_count; /* of the calls that have outlasted their parents */
	bool has_switched;       /* some suspended call has gone on */
};

/* For a call of a point that has its `nest`: finds its parent. Does not yet add it. */
void trees_locate(struct trees *trees, struct call *call, const struct hit *hit);

/*
 * The open call that makes the call at that place of its caller, or NULL. `place` has the new
 * call's stack pointer, and `frame` is its caller's or else 0. Ends what that caller had open.
 */
struct call *trees_find_caller(struct trees *trees, const struct nest *place, uint64_t frame,
			       const struct outgoing_call *outgoing, const struct target *target,
			       const struct hit *hit);

/* Gives a call that parent, which is the innermost current call or NULL. */
void trees_set_parent(struct call *call, struct call *parent);

/* Once a sink has taken the call. */
void trees_add(struct call *call);

/* The open call of a callee that has this stack pointer, or up to `slack` less; or NULL. */
struct call *trees_find_callee(const struct nest *place, const struct outgoing_call *outgoing,
			       unsigned slack);

/* Ends a call and what it has open. For a return, `stack_id` is who has returned. */
void trees_end(struct trees *trees, struct call *call, enum ending ending, uint64_t stack_id,
	       const struct hit *hit);

/* Ends the calls that an exception or the like has left; see nesting_unwind(). */
void trees_unwind(struct trees *trees, const struct nest *place, const struct hit *hit);

/* The innermost call of the chain that goes on from this one. */
const struct call *trees_innermost(const struct call *call);

void trees_end_thread(struct traced_process *process, uint32_t thread);

/* Tells of the calls that may be shown in the wrong place. */
void trees_warn(const struct trees *trees);

#endif
