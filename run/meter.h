/*
 * What a run's probes cost bystanders: the processes that the user did not choose.
 *
 * The kernel counts every trap, but not whose it is. While that count is low, there is no more to
 * know. Once it could pass the budget, the meter enables the run's events in a second instance that
 * leaves the chosen processes out. So their hits never count, whatever becomes of their records.
 *
 * Where -W records the switches of all threads, each counts as a bystander's trap.
 */
#ifndef RUN_METER_H
#define RUN_METER_H

#include "run/cost.h"
#include "run/members.h"
#include "run/trap_sample.h"

enum { METER_TICK_MS = 100, METER_WINDOW_TICKS = 8 };

struct meter_request {
	const struct run_plan *run_plan;
	const struct run *run;
	const struct matches *matches; /* one for each spec */
	double budget;                 /* in CPUs; infinite if there is none */
	bool has_selection; /* by -p or COMMAND; or else a program that was named chooses its own */
	struct wanted_threads wanted; /* if a cgroup is part of the selection; else zeroed */
};

struct meter {
	struct meter_request request;
	uint32_t run_thread;
	struct trap_time time; /* zeroed until it is measured */

	unsigned stack_size;    /* the bytes of a stack that are copied; the caller sets it */
	unsigned stack_ceiling; /* the most that the budget allows */

	/* These three are set once a tick has found the budget passed. */
	double share; /* of one CPU */
	size_t hottest_site;
	bool blames_switches; /* they cost more than that site */

	struct instance instance;
	enum { METER_IDLE, METER_TIMED, METER_COUNTING } state;
	double dearest_hit;
	double entry_rate;          /* of bystanders, in a nanosecond: the highest of late */
	bool keeps_stacks_short;    /* a longer copy has passed the budget */
	unsigned costed_stack_size; /* the `stack_size` that `site_costs` are for */
	uint64_t last_tick, last_traps, last_lost, last_switches;
	struct trap_sample held; /* with a cgroup, the last tick's */
	uint64_t held_lost;
	struct metered_event *events;
	size_t event_count;
	struct hit_cost *site_costs; /* zeroed until one is needed */
	double *site_totals, switch_total;
	struct meter_tick {
		double cost, duration, entries;
	} window[METER_WINDOW_TICKS];
	unsigned tick_count;
};

/* In CPUs: 5% of the machine, or a quarter of one CPU if that is more. */
double meter_default_budget(void);

/* Whether such a run can have bystanders that need watching. */
bool meter_is_needed(const struct meter_request *request);

/* Once the run's events are enabled. Borrows tracefs. `run_thread` is the run's kernel ID. */
void meter_open(struct meter *meter, const struct meter_request *request,
		const struct tracefs *tracefs, uint32_t run_thread);

/* To be called each METER_TICK_MS. Fails if it cannot tell whether the budget is passed. */
const char *meter_tick(struct meter *meter, bool *is_passed);

/* Removes its instance. Harmless on a zeroed struct, and if it is repeated. */
void meter_close(struct meter *meter);

#endif
