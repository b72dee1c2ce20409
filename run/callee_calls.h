/* -G: from the hits at a caller's calls to the calls of its callees; see plan/callees.h. */
#ifndef RUN_CALLEE_CALLS_H
#define RUN_CALLEE_CALLS_H

#include "run/callee_names.h"
#include "run/trees.h"

/* It must stay where it is. */
struct callee_calls {
	const struct plan *plan;
	struct trees *trees;
	struct callee_names names;
	struct point point; /* of every callee, and without values */
	bool *has_run;      /* by caller: inside a tree, and above its depth */
};

void callee_calls_init(struct callee_calls *callees, struct trees *trees, struct frames *frames);
void callee_calls_free(struct callee_calls *callees);

/* Lets the call of a point have callees. */
void callee_calls_begin_root(struct callee_calls *callees, struct call *call);

/*
 * For ROLE_CALLEE_ENTRY. `place` has the hit's own stack pointer. Returns a new call with its
 * parent and its `nest`; or NULL, as for any hit outside a tree.
 */
struct call *callee_calls_begin(struct callee_calls *callees, struct call_pool *pool,
				struct nest place, const struct hit *hit);

/* For ROLE_CALLEE_RETURN, likewise. */
void callee_calls_return(struct callee_calls *callees, struct nest place, const struct hit *hit);

/* The call of a callee has ended. */
void callee_calls_take_end(const struct call *call);

/* Names the longest leaves, and the functions whose calls may be missing. */
void callee_calls_warn(struct callee_calls *callees);

#endif
