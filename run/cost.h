/* What a run's traps take from the processes that hit them. */
#ifndef RUN_COST_H
#define RUN_COST_H

#include "run/run_plan.h"
#include "run/trap_time.h"

/*
 * One hit's time in nanoseconds, with all that its events copy: `least` if all of that can be read,
 * and `most` if none can. Of the stack, an entry copies `stack_size` bytes.
 */
struct hit_cost {
	double least, most;
};

struct hit_cost cost_of_hit(const struct run_plan *run, const struct site *site,
			    unsigned stack_size, const struct trap_time *time);
double cost_of_dearest_hit(const struct run_plan *run, const struct trap_time *time);

/* Measures a trap as this run needs it; see trap_time_measure(). */
struct trap_time cost_measure(const struct run_plan *run, const struct instance *instance,
			      const char *group, unsigned extras);

/* For each site, what a hit adds to its thread's time, in nanoseconds. The caller frees them. */
uint32_t *cost_of_each_site(const struct run_plan *run, const struct trap_time *time);

/*
 * Warns if the traps took more than 5% of the traced time. The records have been read, and the
 * events are still there. `time` is zeroed if it is yet to be measured.
 */
void cost_warn(const struct run_plan *run, const struct instance *instance, struct trap_time time,
	       uint64_t traced_ns);

#endif
