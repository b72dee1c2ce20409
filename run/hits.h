/* From a run's records to its hits, and to the news of its threads. Both go on to calls.h. */
#ifndef RUN_HITS_H
#define RUN_HITS_H

#include "run/calls.h"
#include "run/check_results.h"
#include "run/members.h"

enum { HITS_MAX_PROGRAMS = 64 };

struct hits {
	struct calls calls;
	struct check_results check_results;
	struct reassembly reassembly;
	struct event_layout *layouts; /* of the events that are enabled */
	size_t layout_count;
	uint64_t last_time; /* of a record */

	/* Whose hits are left out. */
	uint32_t own_thread;            /* as the records have it; the caller sets it */
	bool awaits_exec;               /* until then, COMMAND's process runs our code */
	struct number_table pipe_peers; /* the threads that take our output */
	bool has_muted_peer;
	struct members members; /* the caller opens it, if there is a cgroup */
	bool needs_survey;      /* the news of its members may be among the lost records */

	bool is_interrupted;               /* by a signal, which may also end the processes */
	char *programs[HITS_MAX_PROGRAMS]; /* the first different ones that COMMAND started */
	size_t program_count;
};

/* The struct must then stay where it is. Free it after hits_finish(). */
void hits_init(struct hits *hits, const struct run_plan *run, struct sink *sink);
void hits_free(struct hits *hits);

/* Before the first record: returns a copy of the layout, which needs the kernel's format. */
struct event_layout *hits_add_layout(struct hits *hits, const struct event_layout *planned);

/* Learns the threads and the files of running processes; with none, the threads of all. */
void hits_survey(struct hits *hits, const struct pid_list *pids);

/* Records come in the order of time. Some may be missing between the last one and `loss_end`. */
void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end);

/* All records up to that time have been taken. */
void hits_catch_up(struct hits *hits, uint64_t time);

/* At the end of an interval: shows what is open, which stays so. */
void hits_show_open(struct hits *hits, uint64_t time);

/* Before hits_finish(), if no record up to that time is missing: ends the calls that are open. */
void hits_end_open(struct hits *hits, uint64_t time);

/* After the last record: the other calls may have left unseen. */
void hits_finish(struct hits *hits);

#endif
