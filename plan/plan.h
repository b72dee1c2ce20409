/*
 * A plan says what to probe. It is complete before anything is written, so that a dry run and a
 * real one differ only in their last step. planner.h makes it.
 *
 * The user, the processor and the kernel each count in their own unit, and none of these maps one
 * to one onto the next.
 *
 * A POINT is what the user asked for: a function, say, under all its aliases. It is one row of a
 * summary, and it gets all its probes or none.
 *
 * A SITE is one breakpoint that serves a point, and one line to the kernel. Its role says what a
 * hit means for the point; whether the kernel is told `p` or `r` is a separate matter. A point may
 * have any number of sites in each role. In a run, a site may serve several points: the exits of a
 * function also end the calls of all that jump to it.
 *
 * An EVENT is what the kernel names, enables and filters. It holds any number of sites, which may
 * differ in file, offset and in where a fetch reads, but not in `p` or `r`, nor in the names and
 * types of their fetches. Added probes get an event for each point and role, so that other tools
 * can pick them by name. -t and -c put many sites into each event, since an event is dear to add
 * and dearer to disable, and tell the sites apart by a number in the record.
 *
 * An event is identified by its set of locations, never by its name: the kernel merges any line
 * into the event that has its name. So a rerun takes an installed event for its own only if the
 * two sets are equal, and -C removes an event only if its whole set was selected.
 */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "find/stretch.h"
#include "kernel/line.h"
#include "plan/callees.h"
#include "plan/values.h"

enum site_role {
	ROLE_ENTRY,
	ROLE_RETURN,
	ROLE_TAIL_CALL,    /* a tail call's jump, or where one arrives */
	ROLE_STACK_COPY,   /* Go copies a goroutine's stack */
	ROLE_UNWIND,       /* an exception, a longjmp() or a panic has left some frames */
	ROLE_SYSCALL,      /* a system call of Go's has returned */
	ROLE_SCHEDULE,     /* Go gives a goroutine a thread */
	ROLE_CALLEE_ENTRY, /* a call of -G is made; see callees.h */
	ROLE_CALLEE_RETURN,
	ROLE_LOAD_ADDRESS, /* shows where a process has loaded a file */
	ROLE_COUNT,
};

/* The fetches of ROLE_STACK_COPY. */
enum { STACK_COPY_TO, STACK_COPY_FROM, STACK_COPY_SIZE, STACK_COPY_FIELDS };

struct site {
	const struct point *point; /* of several that share an exit, the first */
	const struct target *target;
	struct location location;
	const struct fetch_list *fetches;
	const struct insn_site *insn_site; /* if it is one; else NULL */
	struct function_cfg *fn_cfg;       /* that it lies in, if that is known */
	const struct stretch *stretch;     /* if a run has moved it from its place; else NULL */
	const struct exit *exit;           /* the jump of ROLE_TAIL_CALL in a run, or NULL */
	const struct call_site *call_site; /* if it is one, in a caller of the point; else NULL */
	const struct tree_caller *caller;  /* for -G: the first that needs it; else NULL */
	const struct outgoing_call *outgoing; /* and its call, unless that is an arrival */
	bool is_arrival;                      /* at the entry of a function, but not ROLE_ENTRY */
	bool is_own;                          /* ROLE_RETURN in a run, in the point's own code */
	bool ends_goroutine;                  /* ROLE_UNWIND, where all frames are left */
	bool copies_stack;
	bool is_counted;   /* a run needs only the number of its hits */
	uint8_t role;      /* enum site_role */
	bool is_uretprobe; /* the kernel's return probe, which fires when the call returns */
};

struct event {
	const struct site *sites; /* a stretch of the plan's, all in one role */
	uint32_t site_count;
	bool is_installed;
	const char *name; /* NULL until it is chosen */
};

/* A file that has sites: one with points, a library that they jump to, or the loader. */
struct probed_file {
	const struct target *target;
	char *path; /* as the kernel is given it: the target's, or a descriptor for it */
};

struct plan {
	const struct query *query;
	struct plan_file *files;
	size_t file_count;
	struct probed_file *probed;
	size_t probed_count;
	struct points
		points; /* those that get probes, by spec and then in the order of numbering */
	struct plan_values values; /* of a run */
	struct site *sites;        /* by point and then role, until events.h regroups them */
	size_t site_count;
	size_t forced_count;  /* of the probes that are there only because of -f */
	struct event *events; /* from events.h */
	size_t event_count;

	/* What the above point to. */
	struct fetch_list **fetch_lists;
	size_t fetch_list_count;
	void **copies;
	size_t copy_count;
	struct exits exits;
	struct call_site *call_sites;
	struct callees callees;
	struct string_pool strings;
};

void plan_free(struct plan *plan); /* for the fuzzers, which make many */

/* Takes over the text, and gives a copy that lasts as long as the plan. */
const char *plan_keep(struct plan *plan, char *text);

/* Takes over the list's items, and gives a list that lasts as long as the plan. */
struct fetch_list *plan_keep_fetches(struct plan *plan, struct fetch_list list);

/* Gives a copy of a formula or a stretch that lasts as long as the plan. */
const void *plan_keep_copy(struct plan *plan, const void *object, size_t size);

/* Add these to the place's address for the site's, and to the site's stack pointer for the place's.
 */
static inline uint64_t site_distance(const struct site *site)
{
	return site->stretch ? (uint64_t)stretch_distance(site->stretch) : 0;
}

static inline int32_t site_frame_size(const struct site *site)
{
	return site->stretch ? site->stretch->frame_size : 0;
}

/* Whether it has moved to a branch, so that only some of its hits count. */
static inline bool site_is_conditional(const struct site *site)
{
	return site->stretch && site->stretch->condition.register_name;
}

/* Whether a site lies where a call of its point returns to. */
static inline bool site_is_after_call(const struct site *site)
{
	return site->call_site && !site->call_site->is_bypass;
}

static inline bool site_is_callee_arrival(const struct site *site)
{
	return site->role == ROLE_CALLEE_ENTRY && site->is_arrival;
}

/* Such a site is recorded before any other on its instruction, as a twin is; see twins.h. */
static inline bool site_ends_spans(const struct site *site)
{
	return site->insn_site && site->point->spec->side == SIDE_UNTIL;
}

/* The function to name in a message about the site. */
static inline const char *site_function_name(const struct site *site)
{
	return site->caller ? site->caller->name : site->point->label->name;
}

/* Returns the site as a location of that event. `group` is NULL for the default. */
struct probe site_probe(const struct site *site, const char *group, const char *event);

#endif
