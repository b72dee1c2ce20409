/* Keeps what the event probes of kernel/edgecheck.h have found, until the record of their hit. */
#ifndef RUN_CHECK_RESULTS_H
#define RUN_CHECK_RESULTS_H

#include "run/run_plan.h"

/* Empty when zeroed. */
struct check_results {
	struct number_table by_check;
	struct pending_check *unused;
};

/* For a record of EVENT_CHECK. */
void check_results_take(struct check_results *results, const struct sample *sample);

/* Sets the verdicts of a hit's own record, or of its string fallback. */
void check_results_apply(struct check_results *results, const struct run_plan *run,
			 struct sample *sample);

/* Drops results from before `time`. A hit that the kernel's filter refuses never takes its own. */
void check_results_forget(struct check_results *results, uint64_t time);

void check_results_free(struct check_results *results);

#endif
