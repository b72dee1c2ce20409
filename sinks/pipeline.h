/* From a query to the chain of stages and the sink that answer it. */
#ifndef SINKS_PIPELINE_H
#define SINKS_PIPELINE_H

#include "sinks/aggregate.h"

struct pipeline {
	struct sink *first;
	struct aggregation *aggregation; /* of -c; else NULL */
	uint64_t *call_counts; /* by point: the calls that came to the last sink, or to --open */
};

/*
 * Comes between the two steps of the run's plan. Nothing touches the table until pipeline_start().
 * Free the pipeline either way.
 */
const char *pipeline_make(struct pipeline *pipeline, const struct run_plan *run,
			  struct table *table);
void pipeline_free(struct pipeline *pipeline);

/* These call each sink's function of that name; see run/sink.h. */
void pipeline_start(const struct pipeline *pipeline, uint64_t time);
void pipeline_flush(const struct pipeline *pipeline, uint64_t time, uint64_t elapsed);
void pipeline_warn(const struct pipeline *pipeline);

/* Before the last flush, for the formats that tell of lost events themselves. */
void pipeline_take_lost_count(const struct pipeline *pipeline, uint64_t time, uint64_t count);

#endif
