/*
 * All that a run will write to tracefs, and how its records are then read: every probe line, filter
 * and trigger. It is made in two steps, between which the sinks choose their values. Then it is
 * constant, so a dry run prints just what a real one installs.
 */
#ifndef RUN_RUN_PLAN_H
#define RUN_RUN_PLAN_H

#include "run/check_events.h"
#include "run/filter.h"
#include "run/span_key.h"

/* One of the plan's events, an auxiliary event on the same sites, or one without sites. */
struct run_event {
	char name[TRACEFS_MAX_NAME + 1];
	const char *group;
	const struct event *planned; /* NULL if it has no sites */
	char **lines;                /* for each site; NULL for one that is left out */
	const char *filter;          /* or NULL */
	const char *short_filter;    /* serves if the kernel finds the other too long; or NULL */
	const char *eprobe_trigger;  /* keeps or hands on a pointer for the eprobe; or NULL */
	const char *count_trigger;   /* counts its hits in place of records; or NULL */
	const char *exec_trigger;    /* starts that at COMMAND's exec(); or NULL */
	const char *definition;      /* of an EVENT_CHECK, for dynamic_events */
	bool serves_buffer;          /* it hangs on the synthetic event of kernel/eprobe.h */
	struct event_layout layout;  /* without the kernel's format */
};

struct run_plan {
	const struct query *query;
	const struct plan *plan;
	struct values values;
	struct filter filter;
	struct span_key key;
	struct strview *labels; /* by point; see labels.h */

	/* The second step sets the rest. */
	unsigned needs;      /* of all the sinks together; enum sink_need */
	bool follows_calls;  /* for their ends, or to tell them from loops */
	bool tracks_threads; /* by the kernel's events for them */
	bool makes_trees;    /* of calls; the span stage nests its spans itself */
	bool locates_files;  /* in each process, for stacks or for pointers to functions */
	bool bounds_strings; /* every event copies them as a string fallback would */
	bool has_large_records;
	bool tunes_stacks;        /* copies less than `stack_size` at times; see stack_policy.h */
	unsigned own_field_count; /* of the FIELD_ values */
	unsigned stack_size;      /* to copy at each entry, or 0 */
	unsigned stack_sides;     /* a bit for each side whose entries copy it */
	const struct named_value *buffer;      /* the value that the eprobe reads, or NULL */
	char prefix[sizeof("own4294967295_")]; /* of our fields' names, unlike any of the user's */
	struct faults faults;

	const char *group;
	struct run_event *events; /* in the order of enabling; those with sites come first */
	size_t event_count, probe_event_count;
	struct check_events check_events;
	const char *synthetic_line, *eprobe_line; /* for dynamic_events, if there is a buffer */
	struct string_pool strings;
};

static inline bool run_copies_stack_for(const struct run_plan *run, const struct point *point)
{
	return run->stack_sides >> point->spec->side & 1;
}

/* The first step: names values and points, finds the key, parses the filter. Always free it. */
const char *run_plan_init(struct run_plan *run, const struct query *query, const struct plan *plan);
void run_plan_free(struct run_plan *run);

/* Prints the probe lines, and all else as comments. With `names_points`, a line has its point's. */
void run_plan_print(const struct run_plan *run, FILE *stream, bool names_points);

#endif
