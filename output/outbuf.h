/*
 * Output that is collected in memory. Nothing here calls printf() or libc's string functions: they
 * may be what is probed, and then each call would trap.
 */
#ifndef OUTPUT_OUTBUF_H
#define OUTPUT_OUTBUF_H

#include "support/strview.h"

/* Empty when zeroed. The owner frees `bytes`. */
struct outbuf {
	char *bytes;
	size_t length, capacity;
};

void outbuf_enlarge(struct outbuf *out);

/* Appends `size` bytes for the caller to fill. */
static inline char *outbuf_extend(struct outbuf *out, size_t size)
{
	out->length += size;
	if (out->length >= out->capacity)
		outbuf_enlarge(out);
	return out->bytes + out->length - size;
}

static inline void outbuf_put_char(struct outbuf *out, char character)
{
	*outbuf_extend(out, 1) = character;
}

/* These escape nothing. */
static inline void outbuf_put(struct outbuf *out, const char *text)
{
	while (*text)
		outbuf_put_char(out, *text++);
}

void outbuf_put_bytes(struct outbuf *out, struct strview bytes);
void outbuf_put_repeated(struct outbuf *out, char character, size_t count);

/* `value` with a point before its last `decimals` digits, and spaces before it up to `width`. */
void outbuf_put_decimal(struct outbuf *out, uint64_t value, unsigned decimals, size_t width);
void outbuf_put_hex(struct outbuf *out, uint64_t value, unsigned least_digits);

/*
 * Appends untrusted text up to the first byte that needs an escape, and returns how much it took.
 * Unless `quote` is 0, that character and the backslash need one too.
 */
size_t outbuf_put_printable(struct outbuf *out, struct strview text, char quote);

#endif
