/* Some hits, grouped so that those of a group are likely to cost the same. */
#ifndef RUN_TRAP_SAMPLE_H
#define RUN_TRAP_SAMPLE_H

#include "support/hashtable.h"

/* The hits of one thread at one site, with one stack pointer. */
struct sampled_hits {
	uint32_t thread, site;
	uint64_t count;
	/* A bound on a hit's time: the least, over the hits, of the longer gap around a record. */
	uint64_t least_gap;
};

/* Empty when zeroed. */
struct trap_sample {
	struct sampled_hits **items;
	size_t count;
	struct number_table by_key, last_by_thread;
};

/* Hits must be added in the order of their times. */
void trap_sample_add(struct trap_sample *sample, uint32_t thread, uint32_t site, uint64_t stack,
		     uint64_t time);
void trap_sample_free(struct trap_sample *sample);

#endif
