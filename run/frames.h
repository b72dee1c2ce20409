/* The values caller and stack: learns where each process has its files, and names the frames. */
#ifndef RUN_FRAMES_H
#define RUN_FRAMES_H

#include "output/outbuf.h"
#include "run/hit.h"
#include "run/run_plan.h"

struct frames {
	const struct processes *processes;
	struct unwinder unwinder;
	struct outbuf names;
};

void frames_init(struct frames *frames, const struct run_plan *run,
		 const struct processes *processes);
void frames_free(struct frames *frames);

/* Lets /proc be read once more for each process. */
void frames_next_round(struct frames *frames);

void frames_take_load_address(struct frames *frames, const struct hit *hit);

/* For an entry with a copy of its stack. The texts last until the next walk. */
void frames_walk(struct frames *frames, const struct hit *hit, struct strview *caller,
		 struct strview *stack);

#endif
