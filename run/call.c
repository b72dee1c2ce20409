#include "run/call.h"

#include <stdlib.h>

#include "run/syserr.h"

static struct call *take(struct call_pool *pool)
{
	struct call *call = pool->free_list ? pool->free_list : xcalloc(1, sizeof(*call));

	pool->free_list = call->next_free;
	return call;
}

struct call *call_pool_take(struct call_pool *pool, const struct hit *hit,
			    const struct point *point)
{
	struct call *call = take(pool);

	/* Zeroing the whole struct would take a tenth of the time of a row. */
	call->point = point;
	call->site = hit->site;
	call->parent = call->within = NULL;
	call->number = ++pool->last_number;
	call->error = SYSERR_UNKNOWN;
	call->depth = 0;
	call->count = 1;
	call->start = hit->time;
	call->is_instant = hit->site->insn_site || !call->point->spec->exit;
	call->entry = hit->sample;
	call->caller = call->stack = (struct strview){ 0 };
	call->has_ended = call->is_timed = call->is_paired = false;
	call->end = call->child_time = 0;
	call->exit = NULL;
	call->buffer = NULL;
	call->returner = NULL;
	call->nest = (struct nest){ 0 };
	return call;
}

struct call *call_pool_copy(struct call_pool *pool, const struct call *original)
{
	struct call *call = take(pool);

	*call = *original;
	call->nest.is_on_stack = call->nest.holds_within = false;
	call->nest.holders = 0;
	if (call->entry)
		call_keep_entry(call);
	return call;
}

void call_pool_release(struct call_pool *pool, struct call *call)
{
	if (call->is_paired || call->nest.is_on_stack || call->nest.holders)
		return;
	if (call->nest.holds_within) {
		struct call *within = (struct call *)call->within;

		within->nest.holders--;
		call_pool_release(pool, within);
	}
	if (call->entry == &call->kept_entry)
		free((void *)call->kept_entry.record.bytes.bytes);
	call->next_free = pool->free_list;
	pool->free_list = call;
}

void call_pool_free(struct call_pool *pool)
{
	for (struct call *call; (call = pool->free_list); free(call))
		pool->free_list = call->next_free;
}

/* Returns the end of the copy. */
static char *move_text(char *to, struct strview *text)
{
	if (text->length)
		text->start = memcpy(to, text->start, text->length);
	return to + text->length;
}

void call_keep_entry(struct call *call)
{
	struct span *record = &call->kept_entry.record.bytes;

	call->kept_entry = *call->entry;
	call->entry = &call->kept_entry;

	char *copy = xcalloc(record->size + call->caller.length + call->stack.length, 1);

	record->bytes = memcpy(copy, record->bytes, record->size);
	move_text(move_text(copy + record->size, &call->caller), &call->stack);
}

void call_forget_entry(struct call *call)
{
	call->entry = NULL;
	call->caller = call->stack = (struct strview){ 0 };
}
