/* -c: rows that sum calls up, and their report. count.c and chains.c choose each call's row. */
#ifndef SINKS_AGGREGATE_H
#define SINKS_AGGREGATE_H

#include "output/table.h"
#include "run/run_plan.h"
#include "run/sink.h"
#include "sinks/probe_share.h"
#include "sinks/stats.h"
#include "sinks/wall.h"

/* Past either, the calls with new keys go to one row for each function. */
enum { AGGREGATE_MAX_KEYS = 1000000, AGGREGATE_MAX_KEY_BYTES = 512 << 20 };

/* Of calls that are to have a time. */
struct end_counts {
	uint64_t begun, timed, open, left;
};

struct aggregate_row {
	const struct strview *label;
	uint64_t calls;
	struct span key; /* see run/packed.h; no bytes in the row for the keys past the limit */
	uint32_t number;
	struct aggregate_row *same_hash;
	struct end_counts ends;
	uint64_t time, probe_time; /* the sums over its timed calls */

	/* In a tree. chains.c sets the first two for the report, and order.c the third. */
	struct aggregate_row *parent;
	uint32_t depth;
	bool is_shown;
	struct row_set *children;          /* or NULL */
	struct aggregate_row *first_child; /* while order.c sorts them */
	struct aggregate_row *next_sibling;

	struct stats stats[];
};

struct row_order {
	enum { BY_CALLS, BY_AGGREGATE, BY_FUNCTION, BY_KEY } column;
	size_t index; /* of that aggregate or key */
};

struct aggregation;

typedef void aggregate_report(const struct aggregation *aggregation, struct table *table);

/* The calls of a run or an interval, summed up. */
struct aggregation {
	const struct run_plan *run;
	const struct named_value **keys;   /* as the query has them */
	const struct named_value **summed; /* for each of the query's aggregates, its value */
	size_t *stats_of;                  /* and the index of its stats */
	struct aggregate_row **rows;       /* for the report, as order.h has them */
	size_t row_count, shown_count;
	uint64_t time, elapsed; /* of the interval's end: by the clock, and since the run's start */
	struct wall_clock *wall; /* or NULL */
	uint64_t lost_count;     /* of the run's events */

	uint32_t next_number; /* the next row's */
	unsigned needs;
	bool uses_return; /* a call is counted by a value of its return, and so only at its end */

	struct row_order order;

	/* Private to aggregate.c. */
	aggregate_report *report;
	struct table *table;
	struct wall_clock own_wall;
	struct measure *measures;
	size_t measure_count;
	struct number_table by_hash;
	struct outbuf key;
	size_t key_count, key_bytes;
	bool has_overflowed;

	/* These count in the whole run. */
	uint64_t hidden_rows, hidden_calls; /* by --top */
	struct end_counts ends;
	uint64_t oldest_age; /* of the open calls */
	const struct strview *oldest_label;
	struct probe_share probe_share;
};

/* Marks the values that it uses. It must then stay where it is; free it either way. */
const char *aggregation_init(struct aggregation *aggregation, const struct run_plan *run,
			     aggregate_report *report, struct table *table);
void aggregation_free(struct aggregation *aggregation);

/*
 * The row for a call among those of `owner`, which is any pointer or NULL. A row that is new has no
 * calls yet.
 */
struct aggregate_row *aggregation_row_of(struct aggregation *aggregation, const void *owner,
					 const struct call *call);

/* The same by a label alone. */
struct aggregate_row *aggregation_bare_row(struct aggregation *aggregation, const void *owner,
					   const struct strview *label);

/* What is known of a call at its beginning, and what at its end. */
void aggregation_count(struct aggregation *aggregation, struct aggregate_row *row,
		       const struct call *call);
void aggregation_time(struct aggregation *aggregation, struct aggregate_row *row,
		      const struct call *call);

/* A call has not ended with the run, and gets no time. */
void aggregation_note_open(struct aggregation *aggregation, const struct call *call);

/* Takes a row from its owner, whose other rows must all follow before it is asked for any. */
void aggregation_disown(struct aggregation *aggregation, const void *owner,
			const struct aggregate_row *row);

/* Gives such a row to another owner. If that has its like, adds it there and returns that one. */
struct aggregate_row *aggregation_adopt(struct aggregation *aggregation, const void *owner,
					struct aggregate_row *row);

void aggregation_free_row(struct aggregation *aggregation, struct aggregate_row *row);

/* Lists a row for the report. */
void aggregation_list(struct aggregation *aggregation, struct aggregate_row *row);

/* Reports the rows that were listed, and frees them. They must have no owner any more. */
void aggregation_flush(struct aggregation *aggregation, uint64_t time, uint64_t elapsed);

void aggregation_warn(const struct aggregation *aggregation);

/* For one of the query's aggregates. */
struct amount aggregate_result(const struct aggregation *aggregation,
			       const struct aggregate_row *row, size_t aggregate);

/* For a query with a histogram. */
const struct histogram *aggregate_histogram(const struct aggregate_row *row);

/* One of a row's keys; false for (other). In a tree, a call that lacks it has its parent's. */
bool aggregate_key(struct value_readings *readings, const struct aggregate_row *row, size_t index);

#endif
