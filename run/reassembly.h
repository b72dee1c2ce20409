/*
 * One hit may take several records, which follow each other in its thread: pieces of the stack or
 * a relayed buffer, the hit's own, and a string fallback.
 *
 * The kernel drops a record whose strings fill a page, and calls a longer string a fault. The
 * string fallback has the start of each string as an array. It comes only if one is long or
 * unreadable, and stands in for the hit's own record if that is missing or faulty.
 */
#ifndef RUN_REASSEMBLY_H
#define RUN_REASSEMBLY_H

#include "run/event_layout.h"
#include "stack/walk.h"

/* What came before the hit's own record. */
struct partial_hit {
	struct stack_copy stack; /* its bytes are also where a relayed buffer is */
	unsigned piece_count;

	bool awaits_fallback;
	uint32_t thread;
	uint64_t site;
	struct sample faulty; /* held back until then, with bytes of its own */
	unsigned char bytes[STACK_MAX_SIZE];
};

/* Starts zeroed, but for the first two. */
struct reassembly {
	/* Gets each hit, and each record that is no part of one. `partial` may be NULL. */
	void (*on_sample)(const struct sample *sample, const struct partial_hit *partial,
			  void *context);
	void *context;

	struct number_table by_thread;
	struct partial_hit *unused;
};

/* If not, reassembly_take() would only hand such a record on, without an annex. */
static inline bool reassembly_needs(const struct reassembly *reassembly,
				    const struct event_layout *layout)
{
	return reassembly->by_thread.count || layout->fallback_size ||
	       (layout->kind >= EVENT_STRING_FALLBACK && layout->kind <= EVENT_EPROBE);
}

void reassembly_take(struct reassembly *reassembly, const struct sample *sample);

/* Gives up on the string fallbacks of records up to that time. After a loss, nothing more is
 * joined. */
void reassembly_settle(struct reassembly *reassembly, uint64_t time, bool is_loss);

/* After it has settled. */
void reassembly_free(struct reassembly *reassembly);

#endif
