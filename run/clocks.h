/*
 * Where the time of each thread or goroutine has gone so far: to the probes, to waiting for a CPU,
 * and to sleep. A call's share is the difference of two readings.
 */
#ifndef RUN_CLOCKS_H
#define RUN_CLOCKS_H

#include "run/processes.h"

enum thread_state { THREAD_RUNNING, THREAD_RUNNABLE, THREAD_ASLEEP };

/* In nanoseconds. */
struct clock_reading {
	uint64_t probes, runq, sleep;
	uint32_t owner; /* which thread or goroutine it is of; 0 if it is of none */
	uint32_t turn;  /* changes whenever that is given a thread anew; 0 if waits are not known */
};

/* The parts of a call's time. */
struct time_split {
	uint64_t probes, runq, sleep;
	bool has_waits;
};

/* Whose time it is. */
struct runner {
	struct traced_process *process;
	uint32_t thread;
	uint64_t stack_id; /* the thread's ID, or the goroutine's address */
};

/* A hit that took `cost`. It also shows that the thread is running. */
void clocks_take_hit(const struct runner *runner, uint64_t time, uint64_t cost);

/* From the scheduler's events. `process` may be NULL. */
void clocks_set_state(struct traced_process *process, uint32_t thread, enum thread_state state,
		      uint64_t time);
void clocks_wake(struct traced_process *process, uint32_t thread, uint64_t time);

/* Go has given the goroutine a thread, so it had none for a while. */
void clocks_schedule(struct traced_process *process, uint64_t goroutine);

/* Without `is_at_hit`, a goroutine may be parked. */
void clocks_read(struct clock_reading *reading, const struct runner *runner, uint64_t time,
		 bool is_at_hit);

struct time_split clocks_between(const struct clock_reading *start,
				 const struct clock_reading *end);

void clocks_end_thread(struct traced_process *process, uint32_t thread);

#endif
