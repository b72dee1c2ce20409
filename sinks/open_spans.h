/* The spans that have begun and not ended: by their keys, and by their ages. Empty when zeroed. */
#ifndef SINKS_OPEN_SPANS_H
#define SINKS_OPEN_SPANS_H

#include "run/call.h"

enum { OPEN_SPANS_MAX = 2000000, OPEN_SPANS_MAX_BYTES = 512 << 20 };

#define OPEN_SPANS_LIMIT "2,000,000 open spans or 512 MiB of their values"

/* A process that has open spans. They outlast its exec() and its end. */
struct span_owner {
	uint32_t lineage;
	size_t span_count;
	uint64_t exec_time, end_time; /* 0 until then */
	uint64_t void_until;          /* the ends of its earlier spans cannot be seen */
};

/* A million may be open, so this is far smaller than a call. */
struct open_span {
	struct open_span *older, *newer, *same_bucket;
	struct span_owner *owner;
	const struct point *point;
	const struct site *site;
	struct shared_frames *frames; /* NULL if it has none */
	uint64_t start, number, parent_number;
	struct clock_reading clocks;
	struct task task;
	uint32_t depth, key_size, kept_size;
	int32_t error;
	unsigned char bytes[]; /* its key, and then what it has kept */
};

struct open_spans {
	struct open_span *oldest, *newest;
	struct open_span **buckets;
	size_t count, bucket_count, byte_count;
	struct number_table owners, frames;
};

/* Keeps a call that stands for a span. `key` may be empty. Returns NULL past the limit. */
struct open_span *open_spans_add(struct open_spans *spans, const struct call *call,
				 uint32_t lineage, struct span key);
void open_spans_remove(struct open_spans *spans, struct open_span *span);

/* These give NULL if there is none. */
struct open_span *open_spans_find(const struct open_spans *spans, uint32_t lineage,
				  struct span key);
struct span_owner *open_spans_owner(const struct open_spans *spans, uint32_t lineage);

/* Makes that call again. It borrows from the span, and `parts` becomes its own. */
void open_span_restore(struct call *call, struct call_span *parts, const struct open_span *span);

void open_spans_free(struct open_spans *spans);

#endif
