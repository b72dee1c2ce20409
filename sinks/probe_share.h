/* The rows of which the probes themselves took over a tenth, for one warning. Empty when zeroed. */
#ifndef SINKS_PROBE_SHARE_H
#define SINKS_PROBE_SHARE_H

#include "run/sink.h"

struct probe_share {
	struct number_table by_label;
	uint64_t row_count;
};

/* What a timed run must record for that; enum sink_need. */
unsigned probe_share_needs(const struct query *query);

/* For each row that is shown. */
void probe_share_add(struct probe_share *share, const struct strview *label, uint64_t time,
		     uint64_t probe_time);

void probe_share_warn(const struct probe_share *share);
void probe_share_free(struct probe_share *share);

#endif
