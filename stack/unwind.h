/* From a copy of the top of a stack to its frames. A frame is right, or the stack is cut there. */
#ifndef STACK_UNWIND_H
#define STACK_UNWIND_H

#include "stack/layout.h"

/* A thread at the moment of a hit. */
struct stack_copy {
	uint64_t address;
	uint64_t registers[UNWIND_REGISTERS]; /* the return address only with a link register */
	struct span bytes;                    /* from the stack pointer up */
};

/* Where the hit was. */
struct unwind_start {
	const struct target *target;
	uint64_t offset;
	bool is_entry; /* at a function's entry, where the frame is as the call left it */
	struct layout *layout;
	pid_t pid; /* for /proc, or 0 */
};

enum { UNWIND_MAX_FRAMES = 4096 };

/* In bytes from the stack pointer. */
struct stack_reach {
	uint64_t read;
	uint64_t missed; /* to the end of a word that lay past the copy; or 0 */
};

/* Initialise as { .images.demangles = ..., .round = 1 }, and perhaps `wants_caller_only`. */
struct unwinder {
	struct images images;
	bool wants_caller_only;
	uint64_t round; /* the caller raises it; /proc is read once a round for each process */

	/* The last stack's frames, from the probed function out to main or the thread's start. */
	size_t count, whole_count; /* `whole_count` includes the frames beyond main */
	bool is_cut;
	struct stack_reach reach;
	const struct frame_info *frames[UNWIND_MAX_FRAMES];
};

/* Reports nothing. There is always a first frame. */
void unwind(struct unwinder *unwinder, const struct unwind_start *start,
	    const struct stack_copy *copy);

#endif
