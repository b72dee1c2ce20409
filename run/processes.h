/* Which threads share their memory, and so their stacks? A record names only its thread. */
#ifndef RUN_PROCESSES_H
#define RUN_PROCESSES_H

#include "run/task_ids.h"
#include "stack/layout.h"

/* Whether a run that has a cgroup wants a process; see members.h. */
enum standing { STANDING_OUTSIDER, STANDING_UNSURE, STANDING_MEMBER, STANDING_NAMED };

/* It ends at an exec(), which makes a new one with the same `lineage` and `standing`. */
struct traced_process {
	uint32_t number;  /* unlike a PID, never given twice */
	uint32_t lineage; /* the first number that it had */
	enum standing standing;
	uint32_t pid; /* as it is shown; 0 until it is known */
	bool is_sure; /* the PID is no mere guess from the ID of a thread that has ended */
	uint32_t thread_count;
	struct open_call *open_calls; /* a list, for pairing.c */
	size_t open_call_count;
	struct number_table thread_stacks; /* for nesting.c, by thread or goroutine */
	struct number_table failures;      /* for syserr.c, likewise */
	struct number_table clocks;        /* for clocks.c, likewise */

	/* For trees.c. */
	struct number_table innermost_calls, calls_by_place;
	uint64_t stack_distance; /* frames so far apart are on different stacks; 0 until known */

	struct layout layout;
};

/* Empty when zeroed. Threads are given by the IDs of the records. */
struct processes {
	struct number_table by_thread;
	uint32_t last_number;
	struct task_ids ids;
};

/* NULL if the thread is not known. */
struct traced_process *processes_find(const struct processes *processes, uint32_t thread);

/* A thread that is not known yet gets a process to itself. */
struct traced_process *processes_of(struct processes *processes, uint32_t thread);

/* For one that is known to be the first thread of its process. */
struct traced_process *processes_of_leader(struct processes *processes, uint32_t leader);

/* The PID of that thread's process, as it is shown; or 0. The first call asks /proc. */
uint32_t processes_pid(struct processes *processes, struct traced_process *process,
		       uint32_t thread);

/* Adds a thread that is not known yet. */
void processes_join(struct processes *processes, uint32_t thread, struct traced_process *process);

/* Adds the child of a fork, which has the files of its parent. */
struct traced_process *processes_fork(struct processes *processes, uint32_t child,
				      const struct traced_process *parent);

/* Returns whether that was the last thread of its process, which the caller then frees. */
bool processes_leave(struct processes *processes, uint32_t thread, struct traced_process *process);
void processes_free_one(struct traced_process *process);

/*
 * Learns the present threads of these processes from /proc, or with none those of all. With
 * `reads_mappings`, also where those that are given have their files.
 */
void processes_survey(struct processes *processes, const struct pid_list *pids,
		      bool reads_mappings);

#endif
