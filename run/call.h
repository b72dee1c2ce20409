/* A call: one object from its entry to its end, which is all that a sink sees of a run. */
#ifndef RUN_CALL_H
#define RUN_CALL_H

#include "plan/plan.h"
#include "run/clocks.h"
#include "run/hit.h"

enum { COMM_SIZE = 16 };

/* A thread, as a hit shows it. `pid` and `comm` are filled in only if a sink needs them. */
struct task {
	uint32_t thread;   /* as the records have it */
	uint32_t pid, tid; /* as they are shown; 0 if that is not known */
	uint8_t comm_size;
	unsigned char comm[COMM_SIZE];
};

enum ending {
	ENDING_RETURN,
	ENDING_UNSEEN,    /* it has left, or may have, by a way that shows no return */
	ENDING_ABANDONED, /* it seems never to have returned, or the kernel's filter refused that */
	ENDING_OPEN,      /* it has not ended, but the run has */
	ENDING_LEFT,      /* with NEEDS_TREES: by an exception, a longjmp() or its thread's end */
};

static inline bool ending_has_time(enum ending ending)
{
	return ending == ENDING_RETURN || ending == ENDING_OPEN || ending == ENDING_LEFT;
}

/* A call's place among the open calls of its thread or goroutine; see nesting.h. */
struct nest {
	struct traced_process *process; /* NULL if the call has no such place */
	uint64_t stack_id;              /* the thread's ID, or the goroutine's address */
	uint64_t first_id;      /* the same when it was pushed: a coroutine may change threads */
	uint64_t stack_pointer; /* lower in a deeper call; UINT64_MAX if that is not known */
	uint64_t points;        /* a bit, modulo 64, for its point and each enclosing call's */
	uint64_t time_before;   /* the self time of all the stack's calls, when this one began */
	bool shares_stack;      /* with other goroutines, so what seems to lie inside it may not */
	bool is_goroutine;
	bool may_recur; /* a call of the same point may be open around it */
	bool is_on_stack;
	bool holds_within;
	unsigned holders; /* the calls whose `within` it is, and that may outlast it */
};

/* A call's place in its tree; see trees.h. */
struct branch {
	struct call *parent;
	struct call *first_child, *next_sibling, **link; /* those that are open, the newest first */
	uint64_t displaced_number, displaced_pointer;    /* of the call that a root has suspended */
	bool is_open, is_current;

	/* For -G. */
	unsigned levels;                /* of callees below it */
	const struct tree_caller *code; /* that it runs; NULL unless its calls are to be shown */
	struct callee_name *leaf;       /* if they would be, but it is not followed */
};

/* A stack whose outer frames are not known starts with this, in their place. */
#define STACK_CUT_MARK "..."

/* The starts of some open calls or spans of one thread, from the outermost on. */
struct open_starts {
	const void *stack;
	size_t count;
	uint64_t (*at)(const void *stack, size_t index);
};

/* What a call has besides if it stands for a span; see sinks/span_stage.c. */
struct call_span {
	struct span kept;          /* the values of its beginning, in place of any records */
	const struct call *closer; /* whose hit has ended it, or NULL */
	struct open_starts outer;  /* the spans around it, if it has no key */
};

struct call {
	const struct point *point;
	const struct site *site;              /* of its entry; NULL if only its return was seen */
	const struct strview *label;          /* one pointer for each name */
	const struct outgoing_call *outgoing; /* for a callee of -G, whose point has no name */

	/*
	 * With NEEDS_PARENT: the innermost open call around it, in its thread or goroutine. It
	 * becomes NULL once a hit shows that the frame has gone, as after longjmp().
	 */
	const struct call *parent;
	unsigned depth;               /* counts the calls of main probes alone */
	const struct call *within;    /* with NEEDS_PARENT: the innermost of --within's, or NULL */
	const struct call_span *span; /* NULL for a call of a function */
	uint64_t number;              /* unlike that of any other */
	uint64_t parent_number; /* with NEEDS_TREES, and final only at its end; 0 for a root */

	struct task task; /* that entered it; or that returned, if the entry was not seen */
	uint64_t count;   /* of the calls that it stands for: 1, or a total from the kernel */
	uint64_t start;   /* nanoseconds, by the instance's clock */
	bool is_instant;  /* no end will follow: it is a marker, say, or returns are not probed */
	bool is_cut_mark; /* an instant that stands for `count` calls which a tree leaves out */

	/* After its beginning, these three last only with NEEDS_KEPT_ENTRY. */
	const struct sample *entry;
	struct strview caller, stack; /* the second has a semicolon between its frames */

	/* These are known at its end. */
	bool has_ended, is_timed;
	bool was_suspended; /* with NEEDS_TREES: it may overlap the other calls of its thread */
	enum ending ending;
	uint64_t end;
	uint64_t child_time;       /* of the timed calls inside it */
	const struct sample *exit; /* NULL unless it has returned */
	const struct span *buffer; /* what the eprobe copied at its return, or NULL */
	int error;                 /* with NEEDS_ERRORS: see syserr.h */
	struct time_split split;   /* with NEEDS_CLOCKS */
	struct clock_reading start_clocks, end_clocks;
	const struct task *returner; /* with NEEDS_RETURNER: the thread that returned */

	/* Private to run/. */
	struct nest nest;
	struct branch branch;
	bool is_paired; /* pairing.h keeps it until its end */
	struct sample kept_entry;
	struct call *next_free;
};

/* Calls are reused: while libc is probed, each malloc() of ours traps too. Empty when zeroed. */
struct call_pool {
	struct call *free_list;
	uint64_t last_number;
};

/* The call that begins at this hit, but for its `task`. It lasts until it is released. */
struct call *call_pool_take(struct call_pool *pool, const struct hit *hit,
			    const struct point *point);

/* A copy of a call that is open, for the child of a fork. It is not yet on any stack. */
struct call *call_pool_copy(struct call_pool *pool, const struct call *original);

/* Does nothing while the call is paired, is on its thread's stack or has holders. */
void call_pool_release(struct call_pool *pool, struct call *call);

void call_pool_free(struct call_pool *pool);

/*
 * A copy of a call that has ended, with all that its values are read from, in one block for free().
 * Adds that block's size to `*size`.
 */
struct call *call_clone(const struct call *call, size_t *size);

/* Replaces the entry's record and frames, which the call has borrowed, by copies or by nothing. */
void call_keep_entry(struct call *call);
void call_forget_entry(struct call *call);

static inline enum probe_side call_side(const struct call *call)
{
	return call->point->spec->side;
}

/* Whether it is to have both ends, and a time between them. */
static inline bool call_has_two_ends(const struct call *call)
{
	return call->span || spec_is_timed(call->point->spec);
}

/* Whether its beginning was seen, and is to be shown. */
static inline bool call_shows_beginning(const struct call *call)
{
	return call->span || (call->site && call->point->spec->entry);
}

static inline bool call_shows_both_ends(const struct call *call)
{
	return call_has_two_ends(call) && call_shows_beginning(call) && !call->is_instant;
}

/* Those of its own point, since twins share a site. NULL if its entry was not seen. */
static inline const struct fetch_list *call_entry_fetches(const struct call *call)
{
	if (!call->site)
		return NULL;
	return call->site->insn_site ? call->site->fetches : call->point->on_entry;
}

static inline struct strview task_comm(const struct task *task)
{
	return (struct strview){ (const char *)task->comm, task->comm_size };
}

/* The thread that the values comm, pid and tid describe. */
static inline const struct task *call_task(const struct call *call)
{
	return call->returner ? call->returner : &call->task;
}

static inline uint64_t call_self_time(const struct call *call)
{
	uint64_t duration = call->end - call->start;

	/* Coroutines that take turns in one thread need not nest. */
	return call->child_time < duration ? duration - call->child_time : 0;
}

static inline uint64_t call_probe_time(const struct call *call)
{
	uint64_t duration = call->end - call->start;

	return call->split.probes < duration ? call->split.probes : duration;
}

#endif
