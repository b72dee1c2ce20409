/* Which threads share their memory, and so their stacks? A record names only its thread. */
#ifndef RUN_PROCESSES_H
#define RUN_PROCESSES_H

#include "locate/pids.h"
#include "stack/layout.h"

struct watched_process {
	uint32_t number; /* unlike a PID, never given twice */
	uint32_t pid;    /* 0 until it is known */
	bool is_sure;    /* that is no guess from the ID of a thread that has ended */
	uint32_t thread_count;
	struct call *calls; /* for calls.c */
	size_t call_count;
	struct number_table thread_stacks; /* for nesting.c, by thread or goroutine */
	struct layout layout;
};

/* Starts zeroed. */
struct processes {
	struct number_table by_thread;
	uint32_t last_number;
};

/* A thread that is not known yet gets a process to itself. */
struct watched_process *processes_of(struct processes *processes, uint32_t thread);

/* For one that is known to be the first thread of its process. */
struct watched_process *processes_of_leader(struct processes *processes, uint32_t pid);

/* The thread is not known. */
void processes_join(struct processes *processes, uint32_t thread, struct watched_process *process);

/* The same for the child of a fork. */
void processes_fork(struct processes *processes, uint32_t child,
		    const struct watched_process *parent);

/* Gives its process if that was its last thread, for the caller to free; else NULL. */
struct watched_process *processes_leave(struct processes *processes, uint32_t thread);
void processes_free_one(struct watched_process *process);

/* Learns the present threads of these processes from /proc, or with none those of all. */
void processes_survey(struct processes *processes, const struct pid_list *pids);

#endif
