#include "run/trap_sample.h"

#include <stdlib.h>

#include "support/memory.h"

#define UNKNOWN UINT64_MAX

struct last_hit {
	struct sampled_hits *group;
	uint64_t time, gap_before;
};

static struct sampled_hits *group_of(struct trap_sample *sample, uint32_t thread, uint32_t site,
				     uint64_t stack)
{
	uint64_t key = (uint64_t)thread << 32 | site;
	struct sampled_hits *group = number_table_get(&sample->by_key, key, stack);

	if (group)
		return group;
	group = xcalloc(1, sizeof(*group));
	*group = (struct sampled_hits){ thread, site, 0, UNKNOWN };
	number_table_set(&sample->by_key, key, stack, group);
	*(struct sampled_hits **)array_add(&sample->items, &sample->count,
					   sizeof(struct sampled_hits *)) = group;
	return group;
}

void trap_sample_add(struct trap_sample *sample, uint32_t thread, uint32_t site, uint64_t stack,
		     uint64_t time)
{
	struct last_hit *last = number_table_get(&sample->last_by_thread, thread, 0);
	uint64_t gap = last ? time - last->time : UNKNOWN;

	if (last) {
		uint64_t longer = gap > last->gap_before ? gap : last->gap_before;

		if (longer < last->group->least_gap)
			last->group->least_gap = longer;
	} else {
		last = xcalloc(1, sizeof(*last));
		number_table_set(&sample->last_by_thread, thread, 0, last);
	}
	*last = (struct last_hit){ group_of(sample, thread, site, stack), time, gap };
	last->group->count++;
}

void trap_sample_free(struct trap_sample *sample)
{
	free(sample->items);
	number_table_free_items(&sample->by_key);
	number_table_free_items(&sample->last_by_thread);
	*sample = (struct trap_sample){ 0 };
}
