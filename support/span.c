#include "support/span.h"

const char *span_short_string(struct span span, uint64_t offset, size_t max_size)
{
	struct span rest = span_from(span, offset);
	size_t size = rest.size < max_size ? rest.size : max_size;

	return size && memchr(rest.bytes, 0, size) ? (const char *)rest.bytes : NULL;
}

const char *span_string(struct span span, uint64_t offset)
{
	return span_short_string(span, offset, SIZE_MAX);
}

struct span span_whole_strings(struct span span)
{
	const unsigned char *last = span.size ? memrchr(span.bytes, 0, span.size) : NULL;

	return span_slice(span, 0, last ? (size_t)(last - span.bytes) + 1 : 0);
}
