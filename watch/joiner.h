/*
 * One hit may take several records, which follow each other in its thread: pieces of the stack or
 * a relayed buffer, the hit's own, and a spare.
 *
 * The kernel drops a record whose strings fill a page, and calls a longer string a fault. The spare
 * has the start of each string as an array. It comes only if one is long or unreadable, and stands
 * in for the hit's own record if that is missing or faulty.
 */
#ifndef WATCH_JOINER_H
#define WATCH_JOINER_H

#include "stack/walk.h"
#include "watch/source.h"

/* What came before the hit's own record. */
struct annex {
	struct stack_copy stack; /* its bytes are also where a relayed buffer is */
	unsigned piece_count;

	bool awaits_spare;
	uint32_t thread;
	uint64_t site;
	struct sample faulty; /* held back until then, with bytes of its own */
	unsigned char bytes[STACK_MAX_SIZE];
};

/* Starts zeroed, but for the first two. */
struct joiner {
	/* Gets each hit, and each record that is no part of one. `annex` may be NULL. */
	void (*on_sample)(const struct sample *sample, const struct annex *annex, void *context);
	void *context;

	struct number_table by_thread;
	struct annex *unused;
};

/* If not, joiner_take() would only hand such a record on, without an annex. */
static inline bool joiner_needs(const struct joiner *joiner, const struct source *source)
{
	return joiner->by_thread.count || source->spare_size ||
	       (source->kind >= SOURCE_SPARE && source->kind <= SOURCE_RESULT);
}

void joiner_take(struct joiner *joiner, const struct sample *sample);

/* Gives up on the spares of records up to that time. After a loss, nothing more is joined. */
void joiner_settle(struct joiner *joiner, uint64_t time, bool is_loss);

/* After it has settled. */
void joiner_free(struct joiner *joiner);

#endif
