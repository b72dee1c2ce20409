/* Says why a run's counts are short, wherever the files and the processes show it. */
#ifndef WATCH_MISSING_H
#define WATCH_MISSING_H

#include "watch/breakpoints.h"
#include "watch/guard.h"
#include "watch/hits.h"

/* Static: it starts zeroed but for the first three, and lasts until the program ends. */
struct missing {
	const struct matches *matches;
	const struct plan *plan;
	const struct guard *guard;
	struct file_story *stories; /* one for each of the matches' files, and a zeroed one */
	bool has_hits;
	struct breakpoints breakpoints; /* for the run to look at while its probes are armed */
};

/* Before the first hit. `watched` are the processes of -p, with their descendants. */
void missing_foresee(struct missing *missing, const struct pid_list *watched);

/* After the last, while the tallies are still in the order of the points. */
void missing_take_tallies(struct missing *missing, const struct hits *hits);

/* Then this. */
void missing_explain(struct missing *missing, const struct hits *hits,
		     const struct pid_list *watched);

#endif
