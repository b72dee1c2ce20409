/* A hit: one pass of a thread over a site, with all the records that it left. */
#ifndef RUN_HIT_H
#define RUN_HIT_H

#include "plan/plan.h"
#include "run/processes.h"
#include "run/reassembly.h"

/* For what happens at no site, such as a thread's end, only the first three are set. */
struct hit {
	uint64_t time;
	uint32_t thread;
	struct traced_process *process; /* NULL unless the run tracks threads */
	const struct site *site;
	const struct sample *sample;
	const struct partial_hit *partial; /* what came before its own record, or NULL */
	uint64_t stack_pointer;            /* 0 unless the run follows calls */
};

/* One element of a field among those that are its site's alone, such as a callee's. */
static inline uint64_t hit_own_number(const struct hit *hit, unsigned field, unsigned element)
{
	const struct event_layout *layout = hit->sample->layout;

	return record_number(&hit->sample->record,
			     &layout->format.fields[layout->first_own + field], element);
}

/* Of its instruction, in the process. Not for a uretprobe. */
static inline uint64_t hit_address(const struct hit *hit)
{
	return record_number(&hit->sample->record, &hit->sample->layout->format.address, 0);
}

#endif
