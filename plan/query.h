/* What the user asked. uprobe.c parses it from the command line, and it is then constant. */
#ifndef PLAN_QUERY_H
#define PLAN_QUERY_H

#include "kernel/fetch.h"
#include "locate/chosen.h"
#include "names.h"

enum query_mode { MODE_ADD, MODE_TRACE, MODE_COUNT, MODE_LIST, MODE_INSTALLED, MODE_CLEAR };

/* Which separator a probe follows. With --until, the main probes begin the spans. */
enum probe_side { SIDE_MAIN, SIDE_UNTIL, SIDE_WITHIN };

/* One FILE REGEXP [ARG...], with the options that say how to match and what to probe. */
struct probe_spec {
	const char *file;
	const char *symbol_file; /* or NULL */
	struct pattern pattern;  /* its text is NULL if -l or -C has no REGEXP */
	struct fetch_list args;
	const char
		*args_error; /* why they do not parse; it is reported only if something matches */
	enum probe_side side;
	bool entry, exit;      /* at which ends of a call values are fetched, and shown */
	bool is_hit_at_return; /* for a span; it then has both ends, and else only the entry */
	bool forces_exits;     /* an added return is never a uretprobe */
	bool omits_inlined;
	bool is_optional; /* it need not match */
	bool follows_abi; /* its functions are exports, so no DWARF need place their values */
};

enum aggregate_op {
	AGGREGATE_SUM,
	AGGREGATE_OUTERMOST_SUM, /* over the calls that lie in no other call of their row */
	AGGREGATE_MIN,
	AGGREGATE_MEAN,
	AGGREGATE_MAX,
	AGGREGATE_PERCENTILE,
};

/* One column of a summary. */
struct aggregate {
	const char *column;
	enum aggregate_op op;
	const char *value; /* the name of what is aggregated */
	unsigned percent;  /* of AGGREGATE_PERCENTILE */
	bool is_of_sum;    /* --sum has asked for it, so the user has typed the value's name */
};

/* The names of two values: a call's time, and that less the timed calls inside it. */
#define VALUE_TIME "us"
#define VALUE_SELF_TIME "self us" /* with a space, so that no fetch argument can have it */

/* Those of its parts: what the probes took; and running, waiting for a CPU and asleep. */
#define VALUE_PROBE_TIME "probes_us"
#define VALUE_CPU_TIME "cpu_us"
#define VALUE_RUNQ_TIME "runq_us"
#define VALUE_SLEEP_TIME "sleep_us"

/*
 * The usual size is the least that a run copies of a stack by itself. It stays within what glibc
 * keeps above a thread's stack: each word past the end of a mapping costs the process a page fault.
 */
enum { STACK_USUAL_SIZE = 3776, STACK_MAX_SIZE = 32768 };

enum output_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_FOLDED, FORMAT_SVG, FORMAT_TRACE };

struct query {
	enum query_mode mode;
	const struct probe_spec *specs; /* none for -L, and for -C without a FILE */
	size_t spec_count;
	struct pattern exclusion; /* -N, where there are none */
	struct chosen chosen;
	char *const *command; /* NULL-terminated, or NULL */
	bool is_dry, force;
	bool demangles; /* the names that no pattern has selected: in stacks, and in -L */
	enum output_format format;
	uint64_t max_probes; /* the events that may be added, or the sites of -G */

	/* Added probes. */
	const char *group; /* or NULL */
	bool names_events, enables;

	/* Runs. A time is in nanoseconds. Each is 0 or NULL unless it was asked for. */
	const char *filter, *output;
	uint64_t duration, max_count;
	unsigned stack_bytes;       /* to copy of each stack; 0 lets the run choose */
	double budget;              /* in CPUs; infinite for "off", and negative for the default */
	bool has_spans, has_within; /* some spec is on SIDE_UNTIL, or on SIDE_WITHIN */
	bool isolates;
	bool shows_only_open;
	bool finds_leaks; /* by the specs of leaks.h, which make spans */
	bool has_one_row; /* for a call of -t, and not one for each end */
	bool shows_wall_time, shows_waits;
	bool is_tree;
	unsigned callee_depth;

	/* Summaries. */
	const char *const *keys;
	size_t key_count;
	const char *const *sums;
	size_t sum_count;
	struct aggregate *aggregates; /* the columns between CALLS and FUNCTION */
	size_t aggregate_count;
	const char *histogram; /* the name of a value, whose buckets replace those columns */
	uint64_t interval;
	const char *sort_column; /* as typed */
	uint64_t top;
};

static inline bool query_is_run(const struct query *query)
{
	return query->mode == MODE_TRACE || query->mode == MODE_COUNT;
}

static inline bool query_is_flame_graph(const struct query *query)
{
	return query->format == FORMAT_FOLDED || query->format == FORMAT_SVG;
}

/* Whether a fetched value may be shown or compared, so that doubts about it are worth a warning. */
static inline bool query_uses_values(const struct query *query)
{
	return query->mode != MODE_COUNT || query->filter || query->key_count || query->histogram ||
	       query->sum_count || query->has_spans;
}

/* Whether a run pairs each entry of this probe with its return, and shows the time between. */
static inline bool spec_is_timed(const struct probe_spec *spec)
{
	return spec->entry && spec->exit;
}

/* Whether a run is in a nested PID namespace, and all its tracees have IDs there. */
bool query_has_local_pids(const struct query *query);

/* Whether the calls or spans of some main probe have a time. */
bool query_times_calls(const struct query *query);

/* Makes the aggregates of a table: those of timed calls, and then those of each sum. */
void query_add_columns(struct query *query, bool with_percentiles);
void query_free_columns(struct query *query);

#endif
