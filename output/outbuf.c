#include "output/outbuf.h"

#include "support/report.h"

enum { LEAST_CAPACITY = 256, WORD = 8, MAX_DIGITS = 20 };

void outbuf_enlarge(struct outbuf *out)
{
	out->capacity = 2 * out->length + LEAST_CAPACITY;
	out->bytes = xreallocarray(out->bytes, out->capacity, 1);
}

void outbuf_put_bytes(struct outbuf *out, struct strview bytes)
{
	char *to = outbuf_extend(out, bytes.length);
	size_t done = 0;

	/* A copy of a fixed size is an instruction, not a call. */
	for (; bytes.length - done >= WORD; done += WORD)
		memcpy(to + done, bytes.start + done, WORD);
	for (; done < bytes.length; done++)
		to[done] = bytes.start[done];
}

void outbuf_put_repeated(struct outbuf *out, char character, size_t count)
{
	while (count--)
		outbuf_put_char(out, character);
}

/* Writes the last `count` digits of `value` before `end`, and returns the rest of the value. */
static inline uint64_t put_digits(char *end, uint64_t value, unsigned count)
{
	for (; count >= 2; count -= 2, value /= 100) {
		unsigned pair = (unsigned)(value % 100);

		*--end = (char)('0' + pair % 10);
		*--end = (char)('0' + pair / 10);
	}
	if (!count)
		return value;
	end[-1] = (char)('0' + value % 10);
	return value / 10;
}

void outbuf_put_decimal(struct outbuf *out, uint64_t value, unsigned decimals, size_t width)
{
	unsigned digits = 1;

	for (uint64_t bound = 10; digits < MAX_DIGITS && value >= bound; bound *= 10)
		digits++;
	if (digits <= decimals)
		digits = decimals + 1;

	size_t size = digits + (decimals > 0);

	if (width > size)
		outbuf_put_repeated(out, ' ', width - size);

	char *end = outbuf_extend(out, size) + size;

	if (decimals) {
		value = put_digits(end, value, decimals);
		end -= decimals + 1;
		*end = '.';
	}
	put_digits(end, value, digits - decimals);
}

void outbuf_put_hex(struct outbuf *out, uint64_t value, unsigned least_digits)
{
	unsigned count = least_digits;

	while (count < 16 && value >> 4 * count)
		count++;
	for (char *to = outbuf_extend(out, count); count--; value >>= 4)
		to[count] = "0123456789abcdef"[value & 15];
}

size_t outbuf_put_printable(struct outbuf *out, struct strview text, char quote)
{
	/* A long name is checked and copied a word at a time. */
	if (!quote && text.length / WORD > 2) {
		text.length = printable_length(text.start, text.length);
		outbuf_put_bytes(out, text);
		return text.length;
	}

	char *to = outbuf_extend(out, text.length);
	size_t done = 0;

	while (done < text.length) {
		char byte = text.start[done];

		if (quote && (byte == quote || byte == '\\'))
			break;
		if (byte >= ' ' && byte <= '~') {
			to[done++] = byte;
			continue;
		}

		size_t length = character_length((const unsigned char *)text.start + done,
						 text.length - done);

		if (!length)
			break;
		for (; length--; done++)
			to[done] = text.start[done];
	}
	out->length -= text.length - done;
	return done;
}
