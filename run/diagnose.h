/* Says why a run's counts are short, wherever the files and the processes show it. */
#ifndef RUN_DIAGNOSE_H
#define RUN_DIAGNOSE_H

#include "run/breakpoints.h"
#include "run/filewatch.h"
#include "run/hits.h"

/* It lasts until the program ends. */
struct diagnosis {
	const struct matches *matches; /* one for each spec */
	const struct plan *plan;
	const struct filewatch *filewatch;
	struct file_finding *findings;  /* one for each file with a match, and a zeroed one */
	struct breakpoints breakpoints; /* for the run to look at while its probes are armed */
};

/* Before the first hit. `watched` are the processes of -p, with their descendants. */
void diagnose_begin(struct diagnosis *diagnosis, const struct matches *matches,
		    const struct plan *plan, const struct filewatch *filewatch,
		    const struct pid_list *watched);

/* After the last hit. `call_counts` are by point. */
void diagnose_explain(struct diagnosis *diagnosis, const struct hits *hits,
		      const uint64_t *call_counts, const struct pid_list *watched);

#endif
