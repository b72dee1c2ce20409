/* Which threads share their memory, and so their stacks? A record names only its thread. */
#ifndef WATCH_PROCESSES_H
#define WATCH_PROCESSES_H

#include "locate/family.h"
#include "support/numbertable.h"

struct watched_process {
	uint32_t number; /* unlike a PID, never given twice */
	uint32_t thread_count;
	struct call *calls; /* for calls.c */
	size_t call_count;
};

/* Starts zeroed. */
struct processes {
	struct number_table by_thread;
	uint32_t last_number;
};

/* A thread that is not known yet gets a process to itself. */
struct watched_process *processes_of(struct processes *processes, uint32_t thread);

/* The thread is not known. */
void processes_join(struct processes *processes, uint32_t thread, struct watched_process *process);

/* Gives its process if that was its last thread, for the caller to free; else NULL. */
struct watched_process *processes_leave(struct processes *processes, uint32_t thread);

/* Learns the present threads of these processes from /proc, or with none those of all. */
void processes_survey(struct processes *processes, const struct id_list *pids);

#endif
