/*
 * The calls that have begun and not ended, so that a return finds its own entry.
 *
 * A call is known by its process and by the stack pointer at its entry, which every exit sees
 * again. So it does not matter which thread or coroutine ends it, or in what order. One that was
 * left by an exception or longjmp stays until another takes its place. A tail jump hands a call to
 * another body; if that is watched too, both calls then share a place, and end together.
 *
 * A call that jumps where it cannot be followed is ASTRAY if a probe may lie at its return address.
 * It is kept apart from its place, until that probe ends it or its caller shows that it is over.
 */
#ifndef RUN_CALLS_H
#define RUN_CALLS_H

#include "find/exits.h"
#include "run/event_layout.h"
#include "run/nesting.h"

/* Past these, a call's return finds no entry. The kernel's return probes nest only 64 deep. */
enum { CALLS_MAX = 1000000, CALLS_MAX_RETURN_PROBES_AT_A_PLACE = 64 };

enum { COMM_SIZE = 16 };

/* Whether a probe lies at a call's return address. */
enum awaited { AWAITED_NOT, AWAITED_PERHAPS, AWAITED_SURELY };

/* What the caller wants to know again at the end. */
struct call_notes {
	uint32_t point, thread, pid;
	uint32_t return_address; /* its low bits, if the run has call sites; or 0 */
	uint8_t comm_size;
	uint8_t awaited;   /* enum awaited */
	bool is_unwanted;  /* by the filter, or because its entry was not seen */
	bool is_inherited; /* through fork(), so its entry was another process's */
	unsigned char comm[COMM_SIZE];
	struct nest nest;
	struct sample entry; /* with bytes only if they are needed then */
};

enum ending {
	ENDING_RETURN,
	ENDING_UNSEEN,    /* it has left, or may have, by a way that shows no return */
	ENDING_ABANDONED, /* it seems never to have returned, or the filter refused its return */
};

/* Starts zeroed, but for `on_end` and the three after it. */
struct calls {
	/* Where the present hit is. The owner sets them before it tells what has happened there. */
	uint32_t thread;
	uint64_t stack;

	void (*on_end)(const struct call_notes *call, enum ending ending, void *context);
	void *context;
	unsigned least_popped,
		most_popped; /* by a return, before the kernel's return probe fires */

	struct processes processes;
	struct number_table by_place;
	struct call *free_list;
	size_t count;
};

/*
 * Control is at the entry of a body. Returns false if it has only jumped back there. Every entry
 * and arrival must be given, or else all calls be forgotten.
 */
bool calls_arrive(struct calls *calls, const struct function_cfg *fn_cfg);

/* After calls_arrive(). Copies the entry's bytes. */
void calls_enter(struct calls *calls, const struct function_cfg *fn_cfg,
		 const struct call_notes *notes);

/* These happen at an exit of `chunk`. They tell whether it is one of a watched call. */
bool calls_leave(struct calls *calls, const struct function_cfg *chunk, enum ending ending);
void calls_jump(struct calls *calls, const struct function_cfg *chunk, const struct exit *exit);

/* The call that runs in `chunk` leaves it by a way that cannot be followed. */
void calls_lose(struct calls *calls, const struct function_cfg *chunk);

/*
 * Control is in a caller: at an address that its call returns to, or with 0 at a jump there. Only a
 * call with that return address ends as `ending`.
 */
void calls_resume(struct calls *calls, uint32_t address, enum ending ending);

/* The same two steps for a point with the kernel's return probe. */
void calls_enter_probed(struct calls *calls, const struct call_notes *notes);
bool calls_leave_probed(struct calls *calls, uint32_t point);

/* The `size` bytes of a stack at `from` now lie at `to`. */
void calls_move(struct calls *calls, uint64_t from, uint64_t to, uint64_t size);

/* The thread makes another, or a process that goes on from the same calls. */
void calls_clone(struct calls *calls, uint32_t child, bool is_thread);

/* A thread has ended, or replaced its program. Calls end with the last of a process. */
void calls_end_thread(struct calls *calls, uint32_t thread);

/*
 * The calls of a process, or with NULL of all, whose return would have been seen. They come by the
 * time of their entries, and last until any ends. The caller frees the array.
 */
struct call_notes **calls_list_open(const struct calls *calls,
				    const struct watched_process *process, size_t *count);

/* With `are_lost`, none ends as unseen. Threads stay known. */
void calls_end_all(struct calls *calls, bool are_lost);
void calls_free(struct calls *calls);

#endif
