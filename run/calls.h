/* From hits to calls: gives a sink the beginning and the end of each. */
#ifndef RUN_CALLS_H
#define RUN_CALLS_H

#include "run/callee_calls.h"
#include "run/pairing.h"
#include "run/run_plan.h"
#include "run/sink.h"

struct calls {
	const struct run_plan *run;
	struct sink *sink;
	uint64_t loss_end;       /* records before this time may be missing */
	bool *has_unseen_return; /* by point: a call may have left by a way with no probe */
	struct processes processes;
	struct pairing pairing;
	struct call_pool pool;
	struct frames frames;
	struct trees trees;
	struct callee_calls callees;
	uint32_t *site_costs;  /* in nanoseconds; the owner sets them, or leaves NULL for none */
	uint64_t forked_count; /* of the processes that began inside a tree */
	struct number_table own_call_sites;   /* by their point, and their distance from it */
	struct number_table other_call_sites; /* in other files: by point, and offset in a page */
};

/* The struct must then stay where it is. */
void calls_init(struct calls *calls, const struct run_plan *run, struct sink *sink);
void calls_free(struct calls *calls);

/* Hits come in the order of time. */
void calls_take_hit(struct calls *calls, const struct hit *hit);

/* The kernel has counted so many hits of that site. The context is the calls. */
void calls_take_count(void *context, uint64_t site, uint64_t count);

/* The hit's thread has made another, or a process. */
void calls_clone(struct calls *calls, const struct hit *hit, uint32_t child, bool is_thread);

/* A thread has ended. Calls end with the last thread of their process. */
void calls_end_thread(struct calls *calls, uint32_t thread, uint64_t time);

/* The hit's thread has replaced its program. Returns its new process. */
struct traced_process *calls_exec(struct calls *calls, const struct hit *hit, uint32_t old_thread);

/* The hit's process goes on, but is no longer traced. */
void calls_depart(struct calls *calls, const struct hit *hit);

/*
 * Ends the timed calls that are surely still open: those that would end with the hit's thread, or
 * all if it has no process.
 */
void calls_end_open(struct calls *calls, const struct hit *hit, enum ending ending);

/* Shows those of all processes to the sink in the same way, but keeps them open. */
void calls_show_open(struct calls *calls, uint64_t time);

/* With `are_lost`, because records are missing; otherwise because the run is over. */
void calls_end_all(struct calls *calls, uint64_t time, bool are_lost);

/* At the run's end: tells what its stacks and trees lack. */
void calls_warn(struct calls *calls);

#endif
