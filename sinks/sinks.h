/*
 * The stages and sinks of a run. Each function returns a new one from malloc(), with its needs set.
 * One that takes `values` or a run marks the values that it uses.
 */
#ifndef SINKS_SINKS_H
#define SINKS_SINKS_H

#include "sinks/aggregate.h"
#include "sinks/collector.h"

/* -w. It follows the stage that defers if the filter is on the return, and else precedes it. */
struct sink *filter_stage(struct sink *next, const struct filter *filter);

/*
 * Holds each beginning back until the call has ended, for a sink that must know the end to judge or
 * to count the call. Without `defers_all`, only for the probes whose entries are not shown.
 */
struct sink *defer_stage(struct sink *next, bool defers_all);

/* --open: passes only what has not ended, with its beginning. */
struct sink *open_stage(struct sink *next);

/* --within. It comes first, and keeps the calls of that side to itself. */
struct sink *within_stage(struct sink *next, const struct run_plan *run);

/* --until and --leaks: takes the calls of both sides for hits, and gives each span as a call. */
struct sink *span_stage(struct sink *next, const struct run_plan *run);

/* -m: a limit on the rows of a trace, or on the calls of a count. */
struct sink *limit_stage(struct sink *next, const struct query *query);

/* Adds each point's calls to `counts`, and warns of the returns that lack their buffer. */
struct sink *tally_stage(struct sink *next, const struct values *values, uint64_t *counts);

/* -t: a row for each entry and return. */
struct sink *rows_sink(const struct run_plan *run, struct table *table);

/* --format trace. With `gets_late_calls`, a call may come after others that began later. */
struct sink *timeline_sink(const struct run_plan *run, struct table *table, bool gets_late_calls);

/* -c: a row for each function and key. */
struct sink *count_sink(struct aggregation *aggregation);

/* --tree, with its -w and -m. A collector is the next sink of the chain. */
struct sink *tree_stage(struct collector *collector, const struct run_plan *run);
struct collector *chains_collector(struct aggregation *aggregation);
struct collector *held_trees_collector(struct sink *next);

#endif
