/* Says why a run's counts are short, wherever the files and the processes show it. */
#ifndef RUN_DIAGNOSE_H
#define RUN_DIAGNOSE_H

#include "run/breakpoints.h"
#include "run/filewatch.h"
#include "run/hits.h"

/* Static: it starts zeroed but for the first three, and lasts until the program ends. */
struct diagnosis {
	const struct matches *matches;
	const struct plan *plan;
	const struct filewatch *filewatch;
	struct file_story *stories; /* one for each of the matches' files, and a zeroed one */
	bool has_hits;
	struct breakpoints breakpoints; /* for the run to look at while its probes are armed */
};

/* Before the first hit. `watched` are the processes of -p, with their descendants. */
void diagnose_foresee(struct diagnosis *diagnosis, const struct pid_list *watched);

/* After the last, while the tallies are still in the order of the points. */
void diagnose_take_tallies(struct diagnosis *diagnosis, const struct hits *hits);

/* Then this. */
void diagnose_explain(struct diagnosis *diagnosis, const struct hits *hits,
		      const struct pid_list *watched);

#endif
