/* -c: calls summed by function and keys, and shown as a table or as histograms. */
#ifndef RUN_AGGREGATE_H
#define RUN_AGGREGATE_H

#include "run/hits.h"
#include "support/hashtable.h"

/* Past either, further calls go to one row for each function. */
enum { SUMMARY_MAX_KEYS = 1000000, SUMMARY_MAX_KEY_BYTES = 512 << 20 };

/* Starts zeroed, but for the first four. */
struct summary {
	const struct hits *hits;
	struct columns *out;
	bool has_percentiles, has_seconds;

	const struct named_value **keys, *histogram;
	size_t key_count;
	struct summary_row *rows; /* one for each point, and then those with keys */
	size_t row_count, key_bytes;
	uint64_t calls, timed_calls; /* in the whole run */
	uint64_t unplotted_calls;    /* the same, of those whose value for -H is not known */
	uint64_t time;               /* of the table that is being printed */
	bool has_overflowed;
	struct name_table by_key;
	struct number_table counted; /* for nesting_uncounted_time() */
	struct string_pool strings;
	struct columns key, cut_names;
};

/* Takes the values of -k and -H, which may be NULL, and marks those that they name. */
const char *summary_choose(struct summary *summary, struct hits *hits, const struct query *query);

/* A view, whose context is the summary. */
void summary_take(const struct sighting *call, void *context);

/* The most called first; calls `flush` now and then. Starts afresh. `time` is for SECONDS. */
void summary_print(struct summary *summary, uint64_t time, void (*flush)(void));

/* Once it has been printed. */
void summary_free(struct summary *summary);

#endif
