/* From a copy of the top of a stack to its frames. A frame is right, or the stack is cut there. */
#ifndef STACK_WALK_H
#define STACK_WALK_H

#include "stack/layout.h"

/* A thread at the moment of a hit. */
struct stack_copy {
	uint64_t address;
	uint64_t registers[WALK_REGISTERS]; /* that of the return address only if there is one */
	struct span bytes;                  /* from the stack pointer up */
};

/* Where that hit was. */
struct walk_start {
	const struct target *target;
	uint64_t offset;
	bool is_entry; /* of a function, so that the frame is as the call left it */
	struct layout *layout;
	pid_t pid; /* for /proc, or 0 */
};

enum { WALK_MAX_FRAMES = 2048 };

/* Set `round` to 1 and the images' choice of names, and leave the rest zeroed. */
struct walker {
	struct images images;
	uint64_t round; /* raised now and then: /proc is read once a round for each process */

	/* The last walk's, from the probed function out to main, or else to the thread's start. */
	size_t count, whole_count; /* the second with those beyond main */
	bool is_cut;
	const struct frame_info *frames[WALK_MAX_FRAMES];
};

/* Reports nothing. There is always a first frame. */
void walk(struct walker *walker, const struct walk_start *start, const struct stack_copy *copy);

#endif
