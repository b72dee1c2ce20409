/* What a run's records mean: calls to count, pair and print. Does no I/O but to its stream. */
#ifndef WATCH_HITS_H
#define WATCH_HITS_H

#include "plan/plan.h"
#include "watch/calls.h"
#include "watch/columns.h"

enum source_kind {
	SOURCE_ENTRY,
	SOURCE_RETURN,
	SOURCE_PASS,
	SOURCE_MOVE,
	SOURCE_REJECTED, /* the entries that the filter keeps from SOURCE_ENTRY */
	/* The kernel drops a record too long for a page, uncounted. These are short twins. */
	SOURCE_ENTRY_WITNESS,
	SOURCE_RETURN_WITNESS,
	/* The kernel's own. */
	SOURCE_EXEC, /* its fields: the thread's old ID, and the program's path */
	SOURCE_EXIT,
	SOURCE_CLONE, /* its fields: the new thread's ID, and the flags of clone() */
	SOURCE_KINDS,
};

/* An event that the run records. */
struct source {
	enum source_kind kind;
	bool has_witness;
	struct event_format format;
};

/*
 * Our own arguments come before the user's. After a string that is too long, the kernel would give
 * that the room meant for COMM, and so cut it short instead of marking a fault.
 */
enum { FIELD_SITE, FIELD_STACK, FIELD_COMM, OWN_FIELDS };

enum filter_place { FILTER_NOWHERE, FILTER_ON_ENTRY, FILTER_ON_RETURN };

enum { MAX_PROGRAMS = 64 };

struct tally {
	struct span name; /* a NUL follows it */
	uint64_t calls, timed_calls;
	uint64_t total_time, longest_time; /* nanoseconds */
};

struct hits {
	const struct plan *plan; /* FIELD_SITE counts its sites */
	bool prints;
	bool shows_entries, shows_returns;
	bool pairs;          /* both are shown, with the time between */
	bool follows;        /* each call, for its return or to tell it from a loop */
	char *unseen_values; /* for a return that was not seen: "retval=?" */
	enum filter_place filter_place;
	bool awaits_exec; /* until then, COMMAND's process runs our code */
	uint32_t own_thread;
	struct number_table readers; /* the threads that take our output, and are left out */
	uint32_t muted_reader;       /* the first of those that had a hit, or 0 */
	bool keeps_programs;
	char *programs[MAX_PROGRAMS]; /* the first different ones that were started */
	size_t program_count;
	uint64_t start_time, loss_end;
	uint64_t witness_from, witness_until; /* outside, recording may have split twins */
	int64_t missing_twins;
	struct columns out;
	size_t name_width;
	struct tally *tallies; /* one for each point, in their order */
	size_t tally_count;
	struct calls calls;
	struct source *sources;
	size_t source_count;
	struct hit *hit; /* that is being taken, or NULL */
	uint64_t time;   /* of the last */
};

/* The caller has set `prints`, `shows_entries` and `shows_returns`. */
void hits_prepare(struct hits *hits, const struct plan *plan);
void hits_free(struct hits *hits);

/* How many of the FIELD_ arguments each probe has. */
static inline unsigned hits_own_field_count(const struct hits *hits)
{
	return 1 + (hits->prints ? FIELD_COMM : hits->follows ? FIELD_STACK : FIELD_SITE);
}

/* Records come in the order of time. Some may be missing between the last one and `loss_end`. */
void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end);

/* After the last record: the calls that are still open may have left unseen. */
void hits_finish(struct hits *hits);

/* On a terminal, for the lines of -t or the summary of -c. */
void hits_print_header(const struct hits *hits);

/* Most called first. No record may be taken after this. */
void hits_sort_tallies(struct hits *hits);
void hits_print_tally(const struct hits *hits, const struct tally *tally);

#endif
