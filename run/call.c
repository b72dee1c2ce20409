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
	call->outgoing = NULL;
	call->parent = call->within = NULL;
	call->parent_number = 0;
	call->number = ++pool->last_number;
	call->error = SYSERR_UNKNOWN;
	call->depth = 0;
	call->count = 1;
	call->start = hit->time;
	call->is_instant = hit->site->insn_site || !call->point->spec->exit;
	call->entry = hit->sample;
	call->caller = call->stack = (struct strview){ 0 };
	call->has_ended = call->is_timed = call->was_suspended = call->is_cut_mark =
		call->is_paired = false;
	call->end = call->child_time = 0;
	call->exit = NULL;
	call->buffer = NULL;
	call->returner = NULL;
	call->nest = (struct nest){ 0 };
	call->branch = (struct branch){ 0 };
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
	if (call->is_paired || call->branch.is_open || call->nest.is_on_stack || call->nest.holders)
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

/* Lays out a clone. Without a block, it only counts the bytes. */
struct cloner {
	unsigned char *block;
	size_t size;
};

static void *clone_bytes(struct cloner *cloner, const void *bytes, size_t size)
{
	void *copy =
		cloner->block && bytes ? memcpy(cloner->block + cloner->size, bytes, size) : NULL;

	if (bytes)
		cloner->size += (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
	return copy;
}

static const struct sample *clone_sample(struct cloner *cloner, const struct sample *sample)
{
	if (!sample)
		return NULL;

	struct sample copy = *sample;

	copy.record.bytes.bytes =
		clone_bytes(cloner, sample->record.bytes.bytes, sample->record.bytes.size);
	return clone_bytes(cloner, &copy, sizeof(copy));
}

static struct call *clone_call(struct cloner *cloner, const struct call *call)
{
	if (!call)
		return NULL;

	struct call copy = *call, *place = clone_bytes(cloner, call, sizeof(*call));
	struct span buffer = call->buffer ? *call->buffer : (struct span){ 0 };
	struct call_span span = call->span ? *call->span : (struct call_span){ 0 };

	copy.parent = NULL;
	copy.within = clone_call(cloner, call->within);
	copy.entry = clone_sample(cloner, call->entry);
	copy.exit = clone_sample(cloner, call->exit);
	copy.caller.start = clone_bytes(cloner, call->caller.start, call->caller.length);
	copy.stack.start = clone_bytes(cloner, call->stack.start, call->stack.length);
	copy.returner = clone_bytes(cloner, call->returner, sizeof(*call->returner));
	buffer.bytes = clone_bytes(cloner, buffer.bytes, buffer.size);
	copy.buffer = clone_bytes(cloner, call->buffer ? &buffer : NULL, sizeof(buffer));
	span.kept.bytes = clone_bytes(cloner, span.kept.bytes, span.kept.size);
	span.closer = clone_call(cloner, span.closer);
	copy.span = clone_bytes(cloner, call->span ? &span : NULL, sizeof(span));
	if (place)
		*place = copy;
	return place;
}

struct call *call_clone(const struct call *call, size_t *size)
{
	struct cloner counter = { 0 };

	clone_call(&counter, call);
	*size += counter.size;
	return clone_call(&(struct cloner){ .block = xreallocarray(NULL, counter.size, 1) }, call);
}

void call_forget_entry(struct call *call)
{
	call->entry = NULL;
	call->caller = call->stack = (struct strview){ 0 };
}
