/* The one bounds check for untrusted bytes. A read outside the span gives 0, NULL or no bytes. */
#ifndef SUPPORT_SPAN_H
#define SUPPORT_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
	const unsigned char *bytes; /* NULL in a slice that did not fit */
	size_t size;
	bool big_endian;
};

#define SPAN_OF(literal) \
	((struct span){ (const unsigned char *)(literal), sizeof(literal) - 1, false })

static inline bool span_has(struct span span, uint64_t offset, uint64_t length)
{
	return span.bytes && offset <= span.size && length <= span.size - offset;
}

static inline struct span span_slice(struct span span, uint64_t offset, uint64_t length)
{
	if (!span_has(span, offset, length))
		return (struct span){ .big_endian = span.big_endian };
	return (struct span){ span.bytes + offset, (size_t)length, span.big_endian };
}

static inline struct span span_from(struct span span, uint64_t offset)
{
	return span_slice(span, offset, span.size - offset);
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t span_uint(struct span span, uint64_t offset, unsigned width)
{
	unsigned spare_bits = 64 - 8 * width;
	uint64_t value = 0;

	if (!width || !span.bytes || !span_has(span, offset, width))
		return 0;
	/* A copy of a fixed size is one instruction. */
	if (span.size - offset >= sizeof(value))
		memcpy(&value, span.bytes + offset, sizeof(value));
	else
		memcpy(&value, span.bytes + offset, width);
	if (span.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		value = __builtin_bswap64(value);
	return (span.big_endian ? value : value << spare_bits) >> spare_bits;
}

static inline uint8_t span_u8(struct span span, uint64_t offset)
{
	return (uint8_t)span_uint(span, offset, 1);
}

static inline uint16_t span_u16(struct span span, uint64_t offset)
{
	return (uint16_t)span_uint(span, offset, 2);
}

static inline uint32_t span_u32(struct span span, uint64_t offset)
{
	return (uint32_t)span_uint(span, offset, 4);
}

static inline uint64_t span_u64(struct span span, uint64_t offset)
{
	return span_uint(span, offset, 8);
}

/* The string at `offset`, if it ends inside the span. */
const char *span_string(struct span span, uint64_t offset);

/* The same, if it also takes no more than `max_size` bytes. */
const char *span_short_string(struct span span, uint64_t offset, size_t max_size);

/* Cut after the last NUL, so that every offset inside starts a whole string. */
struct span span_whole_strings(struct span span);

#endif
