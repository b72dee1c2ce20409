#include "kernel/page.h"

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

/* Constant widths compile to no call into libc, where each call may hit a probe. */
static uint64_t number_at(const struct span *span, unsigned offset, unsigned width)
{
	return width == 8   ? span_u64(*span, offset)
	       : width == 4 ? span_u32(*span, offset)
	       : width == 2 ? span_u16(*span, offset)
			    : span_u8(*span, offset);
}

void page_open(struct page *page, const struct page_format *format, const void *bytes, size_t size)
{
	struct span whole = { bytes, SPAN_SIZE(size), IS_BIG_ENDIAN };
	uint64_t commit = number_at(&whole, format->commit_offset, format->commit_width);

	page->record.time = number_at(&whole, 0, 8);
	page->rest = span_slice(whole, format->data_offset, low_bits(commit, COMMIT_LENGTH_BITS));
	page->follows_loss = commit >> COMMIT_LOSS_BIT & 1;
	page_advance(page);
}

void page_advance(struct page *page)
{
	struct record *record = &page->record;

	record->bytes = (struct span){ 0 };
	while (!record->bytes.bytes && page->rest.size) {
		uint64_t header = number_at(&page->rest, 0, WORD);
		uint64_t next_word = number_at(&page->rest, WORD, WORD);
		uint64_t type = IS_BIG_ENDIAN ? header >> DELTA_BITS : low_bits(header, TYPE_BITS);
		uint64_t delta = IS_BIG_ENDIAN ? low_bits(header, DELTA_BITS) : header >> TYPE_BITS;
		uint64_t start = type == TYPE_LONG_RECORD ? 2 * WORD : WORD, end = WORD + next_word;

		if (type == TYPE_PADDING && !delta)
			return;
		if (type > TYPE_PADDING) {
			delta += next_word << DELTA_BITS;
			end = WORD + WORD;
		} else if (type != TYPE_PADDING) {
			if (type != TYPE_LONG_RECORD)
				end = WORD + type * WORD;
			record->bytes = span_slice(page->rest, start, end - start);
		}
		record->time = type == TYPE_TIME ? delta : record->time + delta;
		page->rest = span_from(page->rest, end);
	}
}

unsigned record_event(const struct record *record)
{
	return (unsigned)number_at(&record->bytes, 0, 2);
}

uint32_t record_thread(const struct record *record)
{
	return (uint32_t)number_at(&record->bytes, 4, 4);
}

uint64_t record_number(const struct record *record, const struct field *field, unsigned element)
{
	return number_at(&record->bytes, field->offset + element * field->width, field->width);
}

/* The field holds the string's length above its offset. A length of 0 marks a fault. */
struct span record_string(const struct record *record, const struct field *field, unsigned element)
{
	uint64_t place = record_number(record, field, element);
	struct span string = span_slice(record->bytes, low_bits(place, 16), place >> 16);
	size_t length = 0;

	if (!string.size)
		return (struct span){ 0 };
	while (length < string.size && string.bytes[length])
		length++;
	string.size = SPAN_SIZE(length);
	return string;
}
