#include "sinks/open_spans.h"

#include <stdlib.h>

enum { LEAST_BUCKETS = 64 };

/* A stack is long, and most spans have one that many others have. */
struct shared_frames {
	uint64_t hash;
	size_t users, caller_length, stack_length;
	char text[]; /* the caller, and then the stack */
};

static struct strview caller_of(const struct shared_frames *frames)
{
	return (struct strview){ frames->text, frames->caller_length };
}

static struct strview stack_of(const struct shared_frames *frames)
{
	return (struct strview){ frames->text + frames->caller_length, frames->stack_length };
}

/* Frames that have another's hash are not shared. */
static struct shared_frames *share_frames(struct open_spans *spans, const struct call *call)
{
	struct strview caller = call->caller.length ? call->caller : strview_of(""),
		       stack = call->stack;
	uint64_t hash =
		hash_bytes(stack.start, stack.length) + hash_bytes(caller.start, caller.length);
	struct shared_frames *known = number_table_get(&spans->frames, hash, 0), *frames = known;

	if (!known || !strview_equals(caller_of(known), caller) ||
	    !strview_equals(stack_of(known), stack)) {
		frames = xcalloc(1, sizeof(*frames) + caller.length + stack.length);
		*frames = (struct shared_frames){ hash, 0, caller.length, stack.length };
		memcpy(mempcpy(frames->text, caller.start, caller.length), stack.start,
		       stack.length);
		spans->byte_count += caller.length + stack.length;
	}
	if (!known)
		number_table_set(&spans->frames, hash, 0, frames);
	frames->users++;
	return frames;
}

static void drop_frames(struct open_spans *spans, struct shared_frames *frames)
{
	if (!frames || --frames->users)
		return;
	if (number_table_get(&spans->frames, frames->hash, 0) == frames)
		number_table_set(&spans->frames, frames->hash, 0, NULL);
	spans->byte_count -= frames->caller_length + frames->stack_length;
	free(frames);
}

struct span_owner *open_spans_owner(const struct open_spans *spans, uint32_t lineage)
{
	return number_table_get(&spans->owners, lineage, 0);
}

static struct span_owner *join_owner(struct open_spans *spans, uint32_t lineage)
{
	struct span_owner *owner = open_spans_owner(spans, lineage);

	if (!owner) {
		owner = xcalloc(1, sizeof(*owner));
		owner->lineage = lineage;
		number_table_set(&spans->owners, lineage, 0, owner);
	}
	owner->span_count++;
	return owner;
}

static struct span key_of(const struct open_span *span)
{
	return (struct span){ span->bytes, span->key_size, false };
}

/* A number table would take 50 bytes and more for each span, where these chains take 16. */
static struct open_span **bucket_for(const struct open_spans *spans, uint32_t lineage,
				     struct span key)
{
	uint64_t hash = (hash_bytes(key.bytes, key.size) + lineage) * 0x9e3779b97f4a7c15;

	return &spans->buckets[(size_t)(hash >> 32) & (spans->bucket_count - 1)];
}

static void put_in_bucket(const struct open_spans *spans, struct open_span *span)
{
	if (!span->key_size)
		return;

	struct open_span **bucket = bucket_for(spans, span->owner->lineage, key_of(span));

	span->same_bucket = *bucket;
	*bucket = span;
}

static void add_buckets(struct open_spans *spans)
{
	free(spans->buckets);
	spans->bucket_count = spans->bucket_count ? 2 * spans->bucket_count : LEAST_BUCKETS;
	spans->buckets = xcalloc(spans->bucket_count, sizeof(struct open_span *));
	for (struct open_span *span = spans->oldest; span; span = span->newer)
		put_in_bucket(spans, span);
}

struct open_span *open_spans_find(const struct open_spans *spans, uint32_t lineage, struct span key)
{
	struct open_span *span = spans->buckets ? *bucket_for(spans, lineage, key) : NULL;

	while (span && (span->owner->lineage != lineage || span->key_size != key.size ||
			memcmp(span->bytes, key.bytes, key.size) != 0))
		span = span->same_bucket;
	return span;
}

struct open_span *open_spans_add(struct open_spans *spans, const struct call *call,
				 uint32_t lineage, struct span key)
{
	struct span kept = call->span->kept;

	if (spans->count == OPEN_SPANS_MAX || spans->byte_count > OPEN_SPANS_MAX_BYTES)
		return NULL;
	if (key.size && spans->count >= spans->bucket_count)
		add_buckets(spans);

	struct open_span *span = xreallocarray(NULL, 1, sizeof(*span) + key.size + kept.size);

	*span = (struct open_span){
		.older = spans->newest,
		.owner = join_owner(spans, lineage),
		.point = call->point,
		.site = call->site,
		.frames = call->stack.length ? share_frames(spans, call) : NULL,
		.start = call->start,
		.number = call->number,
		.parent_number = call->parent_number,
		.clocks = call->start_clocks,
		.task = call->task,
		.depth = call->depth,
		.key_size = (uint32_t)key.size,
		.kept_size = (uint32_t)kept.size,
		.error = call->error,
	};
	if (key.size)
		memcpy(span->bytes, key.bytes, key.size);
	if (kept.size)
		memcpy(span->bytes + key.size, kept.bytes, kept.size);
	*(spans->newest ? &spans->newest->newer : &spans->oldest) = span;
	spans->newest = span;
	spans->count++;
	spans->byte_count += key.size + kept.size;
	put_in_bucket(spans, span);
	return span;
}

void open_spans_remove(struct open_spans *spans, struct open_span *span)
{
	struct span_owner *owner = span->owner;

	if (span->key_size) {
		struct open_span **link = bucket_for(spans, owner->lineage, key_of(span));

		while (*link != span)
			link = &(*link)->same_bucket;
		*link = span->same_bucket;
	}
	*(span->older ? &span->older->newer : &spans->oldest) = span->newer;
	*(span->newer ? &span->newer->older : &spans->newest) = span->older;
	spans->count--;
	spans->byte_count -= span->key_size + span->kept_size;
	drop_frames(spans, span->frames);
	if (!--owner->span_count) {
		number_table_set(&spans->owners, owner->lineage, 0, NULL);
		free(owner);
	}
	free(span);
}

void open_span_restore(struct call *call, struct call_span *parts, const struct open_span *span)
{
	*parts = (struct call_span){ .kept = { span->bytes + span->key_size, span->kept_size,
					       false } };
	*call = (struct call){ .point = span->point,
			       .site = span->site,
			       .depth = span->depth,
			       .span = parts,
			       .number = span->number,
			       .parent_number = span->parent_number,
			       .start_clocks = span->clocks,
			       .task = span->task,
			       .count = 1,
			       .start = span->start,
			       .error = span->error };
	if (span->frames) {
		call->caller = caller_of(span->frames);
		call->stack = stack_of(span->frames);
	}
}

void open_spans_free(struct open_spans *spans)
{
	for (struct open_span *span = spans->oldest, *next; span; span = next) {
		next = span->newer;
		drop_frames(spans, span->frames);
		free(span);
	}
	free(spans->buckets);
	free(spans->frames.slots);
	number_table_free_items(&spans->owners);
}
