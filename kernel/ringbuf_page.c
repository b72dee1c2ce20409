#include "kernel/ringbuf_page.h"

enum { IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

/* A page's commit word holds the length of its data, and flags. */
enum { COMMIT_LENGTH_BITS = 30, COMMIT_LOSS_BIT = 31 };

/* An item starts with two C bit fields. Types 1 to 28 are records of that many words. */
enum { WORD = 4, TYPE_BITS = 5, DELTA_BITS = 27 };
enum { TYPE_LONG_RECORD = 0, TYPE_PADDING = 29, TYPE_LONG_DELTA, TYPE_TIME };

static uint64_t low_bits(uint64_t value, unsigned count)
{
	return value & ((UINT64_C(1) << count) - 1);
}

void ringbuf_page_open(struct ringbuf_page *page, const struct page_format *format,
		       const void *bytes, size_t size)
{
	struct span whole = { bytes, size, IS_BIG_ENDIAN };
	uint64_t commit = span_uint(whole, format->commit_offset, format->commit_width);
	struct span data =
		span_slice(whole, format->data_offset, low_bits(commit, COMMIT_LENGTH_BITS));

	page->record.time = span_u64(whole, 0);
	page->next = data.bytes;
	page->left = data.size;
	page->follows_loss = commit >> COMMIT_LOSS_BIT & 1;
	ringbuf_page_advance(page);
}

void ringbuf_page_advance(struct ringbuf_page *page)
{
	struct record *record = &page->record;
	uint32_t words[2]; /* every item has two, but the padding that ends a page */

	record->bytes = (struct span){ 0 };
	while (!record->bytes.bytes && page->left >= sizeof(words)) {
		memcpy(words, page->next, sizeof(words));

		uint64_t header = words[0], next_word = words[1];
		uint64_t type = IS_BIG_ENDIAN ? header >> DELTA_BITS : low_bits(header, TYPE_BITS);
		uint64_t delta = IS_BIG_ENDIAN ? low_bits(header, DELTA_BITS) : header >> TYPE_BITS;
		uint64_t start = type == TYPE_LONG_RECORD ? 2 * WORD : WORD, end = WORD + next_word;

		if (type > TYPE_PADDING) {
			delta += next_word << DELTA_BITS;
			end = WORD + WORD;
		} else if (type != TYPE_PADDING && type != TYPE_LONG_RECORD) {
			end = WORD + type * WORD;
		}
		if ((type == TYPE_PADDING && !delta) || end > page->left)
			return;
		if (type < TYPE_PADDING && end >= start + sizeof(struct record_start))
			record->bytes = (struct span){ page->next + start, (size_t)(end - start),
						       IS_BIG_ENDIAN };
		record->time = type == TYPE_TIME ? delta : record->time + delta;
		page->next += end;
		page->left -= (size_t)end;
	}
}

/* A memcpy() of a constant size compiles to no call. That matters: memcpy may be probed. */
uint64_t record_number(const struct record *record, const struct field *field, unsigned element)
{
	size_t offset = field->offset + (size_t)element * field->width;
	uint64_t word;
	uint32_t half;
	uint16_t quarter;

	if (offset + field->width > record->bytes.size)
		return 0;

	const unsigned char *at = record->bytes.bytes + offset;

	switch (field->width) {
	case sizeof(word):
		memcpy(&word, at, sizeof(word));
		return word;
	case sizeof(half):
		memcpy(&half, at, sizeof(half));
		return half;
	case sizeof(quarter):
		memcpy(&quarter, at, sizeof(quarter));
		return quarter;
	default:
		return *at;
	}
}

/* The field holds the string's length above its offset. A length of 0 marks a fault. */
struct span record_string(const struct record *record, const struct field *field, unsigned element)
{
	uint64_t place = record_number(record, field, element);
	size_t start = (size_t)low_bits(place, 16), size = (uint32_t)place >> 16, length = 0;

	if (!size || start + size > record->bytes.size)
		return (struct span){ 0 };

	const unsigned char *text = record->bytes.bytes + start;

	while (length < size && text[length])
		length++;
	return (struct span){ text, length, false };
}
