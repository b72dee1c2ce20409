/*
 * The calls that have begun and not ended, so that a return finds its own entry.
 *
 * A call is known by its PLACE: its process, and the stack pointer at its entry, which every exit
 * sees again. So it does not matter which thread or coroutine ends it, or in what order. A call
 * that was left by an exception or longjmp() stays until another takes its place. A tail call hands
 * it to another function; if that one is probed too, both calls then share a place, and end
 * together.
 *
 * A call that jumps where it cannot be followed is ASTRAY if a probe may lie at its return address.
 * It is kept apart from its place, until that probe ends it or its caller shows that it is over.
 */
#ifndef RUN_PAIRING_H
#define RUN_PAIRING_H

#include "run/call.h"
#include "run/hit.h"

/* Past these, a call's return finds no entry. The kernel's uretprobes nest only 64 deep. */
enum { PAIRING_MAX_CALLS = 1000000, PAIRING_MAX_URETPROBES_AT_A_PLACE = 64 };

/* Whether a probe lies at a call's return address. */
enum awaited { AWAITED_NOT, AWAITED_PERHAPS, AWAITED_SURELY };

/* What is kept of each entry; of unwanted ones too, or their returns would end other calls. */
struct entry {
	const struct point *point;
	struct call *call; /* NULL unless a sink awaits its end */
	uint32_t thread;
	uint32_t return_address; /* its low bits, if the run has call sites; or 0 */
	enum awaited awaited;
	bool is_inherited; /* through fork(), from a wanted call; so its return is wanted too */
};

/* Gets every entry once, with the hit that has ended it. */
typedef void pairing_handler(const struct entry *entry, enum ending ending, const struct hit *hit,
			     void *context);

/* Gives the child of a fork its own copy of a wanted call, or NULL if it needs none. */
typedef struct call *pairing_copier(const struct call *call, void *context);

struct pairing {
	pairing_handler *on_end;
	void *context;
	const struct arch *arch;
	struct number_table by_place;
	struct number_table unprobed; /* the CFGs with an exit that the kernel refused */
	struct open_call *free_list;
	size_t count;
};

void pairing_init(struct pairing *pairing, const struct arch *arch, pairing_handler *on_end,
		  void *context);
void pairing_free(struct pairing *pairing); /* once all processes have ended */

/* The kernel has refused a probe on an exit of this CFG. */
void pairing_distrust(struct pairing *pairing, const struct function_cfg *fn_cfg);

/*
 * The hit is at the start of its site's function. Returns false if it has only jumped back there.
 * Every entry and arrival must be given, or else all calls be ended.
 */
bool pairing_arrive(struct pairing *pairing, const struct hit *hit);

/* After pairing_arrive(). */
void pairing_enter(struct pairing *pairing, const struct hit *hit, const struct entry *entry);

/* After either: ends the call at once if no exit of that function has a probe. */
void pairing_end_if_unprobed(struct pairing *pairing, const struct hit *hit);

/* The hit is at a return instruction. Returns whether that has ended a call. */
bool pairing_return(struct pairing *pairing, const struct hit *hit);

/* The hit takes its site's jump; in the second case, to where it cannot be followed. */
void pairing_jump(struct pairing *pairing, const struct hit *hit);
void pairing_lose(struct pairing *pairing, const struct hit *hit);

/*
 * The hit is in a caller: at an address that its call returns to, or with 0 at a jump there. Only a
 * call with that return address ends as `ending`.
 */
void pairing_resume(struct pairing *pairing, const struct hit *hit, uint32_t address,
		    enum ending ending);

/* The entry and the return of a point that has a uretprobe. */
void pairing_enter_uretprobe(struct pairing *pairing, const struct hit *hit,
			     const struct entry *entry);
bool pairing_return_uretprobe(struct pairing *pairing, const struct hit *hit);

/* Go has copied the `size` bytes of a stack at `from` to `to`. */
void pairing_move(struct pairing *pairing, const struct hit *hit, uint64_t from, uint64_t to,
		  uint64_t size);

/* The hit's thread has forked, and the child's goes on from the same calls. */
void pairing_fork(struct pairing *pairing, const struct hit *hit, const struct hit *child,
		  pairing_copier *copy);

/* Ends all calls of the hit's process. With `are_lost`, none ends as unseen. */
void pairing_end_process(struct pairing *pairing, const struct hit *hit, bool are_lost);

/*
 * The wanted calls of a process, or with NULL of all, whose return would have been seen. They come
 * by the time of their entries. The caller frees the array.
 */
struct call **pairing_list_open(const struct pairing *pairing, const struct traced_process *process,
				size_t *count);

/* The same for one process, whether or not their returns would have been seen. */
struct call **pairing_list_all(const struct traced_process *process, size_t *count);

#endif
