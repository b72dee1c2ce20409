/*
 * One hit may take several records, which follow each other in its thread: pieces of the stack in
 * any order, or the eprobe's copy of a buffer, then the hit's own record, then a string fallback.
 *
 * The kernel drops a record whose strings fill a page, and calls a longer string a fault. The
 * string fallback has the start of each string as an array. It comes only if a string is long or
 * unreadable, and stands in for the hit's own record if that is missing or faulty.
 */
#ifndef RUN_REASSEMBLY_H
#define RUN_REASSEMBLY_H

#include "run/event_layout.h"
#include "stack/unwind.h"

/* What came before the hit's own record. */
struct partial_hit {
	struct stack_copy stack; /* its bytes also hold the eprobe's copy */
	unsigned piece_count;    /* that `stack` has: those that came, up to the first gap */
	uint32_t pieces;         /* a bit for each that came */
	size_t size;             /* up to the end of the highest */

	bool awaits_fallback;
	uint32_t thread;
	uint64_t site;
	struct sample faulty; /* held back for its fallback, with bytes of its own */
	unsigned char bytes[STACK_MAX_SIZE];
};

/* Initialise `on_sample` and `context`, and leave the rest zeroed. */
struct reassembly {
	/* Gets each hit, and each record that is no part of one. `partial` may be NULL. */
	void (*on_sample)(const struct sample *sample, const struct partial_hit *partial,
			  void *context);
	void *context;

	struct number_table by_thread;
	struct partial_hit *unused;
};

/* False if reassembly_take() would only hand such a record on, with nothing before it. */
static inline bool reassembly_needs(const struct reassembly *reassembly,
				    const struct event_layout *layout)
{
	return reassembly->by_thread.count || layout->fallback_size ||
	       (layout->kind >= EVENT_STRING_FALLBACK && layout->kind <= EVENT_EPROBE);
}

void reassembly_take(struct reassembly *reassembly, const struct sample *sample);

/* Stops awaiting the fallbacks of records up to that time. A loss also ends every partial hit. */
void reassembly_settle(struct reassembly *reassembly, uint64_t time, bool is_loss);

/* After reassembly_settle() for all time. */
void reassembly_free(struct reassembly *reassembly);

#endif
