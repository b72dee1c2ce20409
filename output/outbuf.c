#include "output/outbuf.h"

#include "support/report.h"

enum { LEAST_CAPACITY = 4096 };

void outbuf_enlarge(struct outbuf *out)
{
	out->capacity = 2 * out->length + LEAST_CAPACITY;
	out->bytes = xreallocarray(out->bytes, out->capacity, 1);
}

void outbuf_put(struct outbuf *out, const char *text)
{
	while (*text)
		outbuf_put_char(out, *text++);
}

void outbuf_put_bytes(struct outbuf *out, struct span bytes)
{
	char *to = outbuf_extend(out, bytes.size);

	for (size_t i = 0; i < bytes.size; i++)
		to[i] = (char)bytes.bytes[i];
}

void outbuf_put_repeated(struct outbuf *out, char character, size_t count)
{
	while (count--)
		outbuf_put_char(out, character);
}

void outbuf_put_decimal(struct outbuf *out, uint64_t value, unsigned decimals, size_t width)
{
	unsigned char text[sizeof("18446744073709551615.")];
	size_t start = sizeof(text);

	for (unsigned count = 0; value || count <= decimals; count++, value /= 10) {
		if (count == decimals && count)
			text[--start] = '.';
		text[--start] = (unsigned char)('0' + value % 10);
	}

	struct span digits = { text + start, sizeof(text) - start, false };

	if (width > digits.size)
		outbuf_put_repeated(out, ' ', width - digits.size);
	outbuf_put_bytes(out, digits);
}

void outbuf_put_hex(struct outbuf *out, uint64_t value, unsigned least_digits)
{
	unsigned count = least_digits;

	while (count < 16 && value >> 4 * count)
		count++;
	for (char *to = outbuf_extend(out, count); count--; value >>= 4)
		to[count] = "0123456789abcdef"[value & 15];
}

static size_t unquoted_length(struct span text, char quote)
{
	size_t size = 0;

	while (size < text.size && text.bytes[size] != (unsigned char)quote &&
	       text.bytes[size] != '\\') {
		unsigned char byte = text.bytes[size];
		size_t step = byte >= ' ' && byte <= '~'
				      ? 1
				      : character_length(text.bytes + size, text.size - size);

		if (!step)
			break;
		size += step;
	}
	return size;
}

size_t outbuf_put_printable(struct outbuf *out, struct span text, char quote)
{
	text.size = quote ? unquoted_length(text, quote)
			  : printable_length((const char *)text.bytes, text.size);
	outbuf_put_bytes(out, text);
	return text.size;
}
