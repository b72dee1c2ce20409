/* What a run's records mean: one stream of calls, for a view to print or to sum up. */
#ifndef RUN_HITS_H
#define RUN_HITS_H

#include "run/calls.h"
#include "run/faults.h"
#include "run/filter.h"
#include "run/reassembly.h"

enum filter_place { FILTER_NOWHERE, FILTER_ON_ENTRY, FILTER_ON_RETURN };

enum { MAX_PROGRAMS = 64 };

struct tally {
	struct span name; /* a NUL follows it */
	uint64_t calls;
	bool has_unseen_return; /* a call has left, or may have, by a way that shows no return */
};

/* Starts zeroed. What is used most comes first, where the code that reaches it is shorter. */
struct hits {
	/* The hit that is being taken, or the last. Its thread and stack pointer are in `calls`. */
	struct sample sample;
	const struct partial_hit *partial; /* or NULL */
	const struct site *site;

	/* What is asked. */
	const struct plan *plan; /* FIELD_SITE counts its sites */
	uint64_t hits_left;      /* of rows, or of calls to count */
	bool prints;
	bool shows_entries, shows_returns;
	bool pairs;       /* both are shown, with the time between */
	bool counts_late; /* a call is counted when it ends, since its row depends on how */
	bool needs_pid;
	bool keeps_programs;

	/* What needs.h makes of that. */
	bool follows;        /* each call, for its return or to tell it from a loop */
	bool tracks_threads; /* by the kernel's events for them */
	bool keeps_entries;  /* their bytes, until the return */
	bool indents;        /* rows show the depth of their calls */
	bool has_large_records;
	enum filter_place filter_place;
	unsigned own_field_count;         /* of the FIELD_ values */
	unsigned stack_size;              /* to copy at each entry, or 0 */
	const struct named_value *result; /* the one of FORM_RESULT, or NULL */

	bool awaits_exec; /* until then, COMMAND's process runs our code */
	bool shares_pids; /* with /proc, which a PID namespace does not */
	uint32_t own_thread;
	struct calls calls;

	/* More that is asked. The values that are used have been marked. */
	struct values values;
	struct filter filter;
	struct faults faults;
	void (*view)(const struct sighting *call, void *context);
	void *view_context;
	unsigned stack_bytes; /* of bytes to copy, if a whole stack is needed */

	struct number_table pipe_peers; /* the threads that take our output, and are left out */
	uint32_t muted_peer;            /* the first of those that had a hit, or 0 */
	char *programs[MAX_PROGRAMS];   /* the first different ones that were started */
	size_t program_count;
	uint64_t loss_end;
	uint64_t missing_buffer_count; /* of the returns that lack their FORM_RESULT */
	uint64_t unjudged_count;       /* of the hits or calls of which the filter could not tell */
	bool is_interrupted;           /* by a signal, which may also end the processes */
	struct open_calls {
		uint64_t count, oldest_age;
		uint32_t oldest_point;
	} open; /* at the end, of those that pass the filter */
	size_t name_width;
	struct tally *tallies; /* one for each point, in their order */
	size_t tally_count;
	struct event_layout *layouts;
	size_t layout_count;

	struct number_table own_call_sites;   /* by their point, and their distance from it */
	struct number_table other_call_sites; /* in other files: by point, and place in a page */
	struct reassembly reassembly;
	struct walker walker;
	struct columns extended; /* the present hit's record, and its extra bytes */
};

void hits_prepare(struct hits *hits);
void hits_free(struct hits *hits);

/* Learns the threads and the files of running processes; with none, the threads of all. */
void hits_survey(struct hits *hits, const struct pid_list *pids);

/* Records come in the order of time. Some may be missing between the last one and `loss_end`. */
void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end);

/* The kernel has counted so many hits of that site. The context is the hits. */
void hits_take_count(void *context, uint64_t site, uint64_t count);

/* All records up to that time have been taken. */
void hits_catch_up(struct hits *hits, uint64_t time);

/* Before hits_finish(), if no record up to that time is missing: shows the calls that are open. */
void hits_show_open(struct hits *hits, uint64_t time);

/* After the last record: the other calls may have left unseen. */
void hits_finish(struct hits *hits);

#endif
