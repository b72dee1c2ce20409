/* Learns where each process has its files, and names the addresses in stacks and in pointers. */
#ifndef RUN_FRAMES_H
#define RUN_FRAMES_H

#include "output/outbuf.h"
#include "run/hit.h"
#include "run/run_plan.h"

/* What became of the stacks so far. */
struct stack_tally {
	uint64_t count;
	uint64_t shortfalls; /* cut while less was being copied than the run may */
	uint64_t too_deep;   /* cut at the end of the longest copy */
	uint64_t lost;       /* cut for any other cause */

	unsigned needed; /* bytes, by any of them */
	/* A stack was deeper than this. Until one is read further, the next may need twice that. */
	unsigned outgrown;
	bool is_copy_short; /* the last one's */
};

struct frames {
	const struct run_plan *run;
	struct stack_tally tally;
	struct processes *processes;
	struct unwinder unwinder;
	struct outbuf names;
};

void frames_init(struct frames *frames, const struct run_plan *run, struct processes *processes);
void frames_free(struct frames *frames);

/* Lets /proc be read once more for each process. */
void frames_next_round(struct frames *frames);

void frames_take_load_address(struct frames *frames, const struct hit *hit);

/* Where the hit's process has the hit's file; and the code at an address, or NULL. */
const struct region *frames_own_region(struct frames *frames, const struct hit *hit);
const struct region *frames_region_at(struct frames *frames, const struct hit *hit,
				      uint64_t address);

/* Names an address of a file. */
const struct frame_info *frames_describe(struct frames *frames, struct image *image,
					 uint64_t address);

/* For an entry with a copy of its stack. The texts last until the next walk. */
void frames_walk(struct frames *frames, const struct hit *hit, struct strview *caller,
		 struct strview *stack);

/* How many bytes the copies should have, by the stacks so far. */
unsigned frames_needed_size(const struct frames *frames);

/* At the run's end: says what share of the stacks was cut, and why. */
void frames_warn(const struct frames *frames);

#endif
