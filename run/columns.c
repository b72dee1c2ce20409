#include "run/columns.h"

#include "support/memory.h"
#include "support/report.h"

enum { GAP = 2, BLOCK = 32, LEAST_CAPACITY = 4096 };

static void enlarge(struct columns *out)
{
	out->capacity = 2 * out->length + LEAST_CAPACITY;
	out->text = xreallocarray(out->text, out->capacity + BLOCK, 1);
}

/* Adds so many bytes for the caller to fill. The cost of a row is mostly that of its calls. */
static char *claim(struct columns *out, size_t size)
{
	out->length += size;
	if (out->length >= out->capacity)
		enlarge(out);
	return out->text + out->length - size;
}

void columns_put_byte(struct columns *out, int trusted_byte)
{
	*claim(out, 1) = (char)trusted_byte;
}

void columns_put(struct columns *out, const char *trusted_text)
{
	while (*trusted_text)
		*claim(out, 1) = *trusted_text++;
}

void columns_put_bytes(struct columns *out, struct span trusted_bytes)
{
	for (size_t i = 0; i < trusted_bytes.size; i++)
		*claim(out, 1) = (char)trusted_bytes.bytes[i];
}

/* By whole blocks, for which every text has room at its end. */
void columns_put_part(struct columns *out, const char *part, size_t size)
{
	char *to = claim(out, size);

	for (size_t done = 0; done < size; done += BLOCK)
		memcpy(to + done, part + done, BLOCK);
}

void columns_put_repeated(struct columns *out, char character, size_t count)
{
	while (count--)
		columns_put_byte(out, character);
}

/* Comes before `used` characters. */
static void align(struct columns *out, size_t used, int width)
{
	size_t room = (size_t)(width < 0 ? -width : width);

	if (out->style != ROWS_ALIGNED || used >= room)
		return;
	if (width < 0)
		out->padding = room - used;
	else
		columns_put_repeated(out, ' ', room - used);
}

bool columns_begin(struct columns *out, const char *name, int width)
{
	if (out->style == ROWS_JSON) {
		columns_put_byte(out, out->has_column ? ',' : '{');
		columns_put_name(out, name);
		columns_put_byte(out, ':');
	} else if (out->has_column && out->style == ROWS_TABBED) {
		*claim(out, 1) = '\t';
	} else if (out->has_column) {
		columns_put_repeated(out, ' ', out->padding + GAP);
	}
	out->has_column = true;
	out->padding = 0;
	if (!out->is_heading)
		return true;
	align(out, strlen(name), width);
	for (; *name; name++)
		columns_put_byte(out, *name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name);
	return false;
}

void columns_end_row(struct columns *out)
{
	if (out->style == ROWS_JSON)
		columns_put_byte(out, '}');
	*claim(out, 1) = '\n';
	out->has_column = out->is_heading = false;
}

static void put_digits(struct columns *out, uint64_t value, bool is_hex, unsigned decimals,
		       int width)
{
	char digits[2 * BLOCK], *end = digits + BLOCK, *start = end;

	do {
		/* Constants spare the division. */
		uint64_t rest = is_hex ? value / 16 : value / 10;

		*--start = "0123456789abcdef"[value - rest * (is_hex ? 16 : 10)];
		value = rest;
		if (!--decimals)
			*--start = '.';
	} while (value || (int)decimals >= 0);
	if (out->style == ROWS_ALIGNED)
		align(out, (size_t)(end - start), width);
	memcpy(claim(out, (size_t)(end - start)), start, BLOCK);
}

void columns_put_number(struct columns *out, uint64_t value, unsigned decimals)
{
	put_digits(out, value, false, decimals, 0);
}

void columns_put_hex(struct columns *out, uint64_t value)
{
	if (out->style == ROWS_JSON)
		columns_put_byte(out, '"');
	memcpy(claim(out, 2), "0x", 2);
	put_digits(out, value, true, 0, 0);
	if (out->style == ROWS_JSON)
		columns_put_byte(out, '"');
}

void columns_number(struct columns *out, const char *name, uint64_t value, unsigned decimals,
		    int width)
{
	/* Spares each row of -t a call that would add nothing. */
	bool starts_plain_row = out->style == ROWS_TABBED && !out->has_column && !out->is_heading;

	if (starts_plain_row || columns_begin(out, name, width))
		put_digits(out, value, false, decimals, width);
	out->has_column = true;
}

void columns_offset(struct columns *out, const char *name, uint64_t offset)
{
	columns_begin(out, name, 0);
	columns_put_hex(out, offset);
}

void columns_nothing(struct columns *out, const char *name, int width)
{
	if (!columns_begin(out, name, width))
		return;
	align(out, 1, width);
	columns_put(out, out->style == ROWS_JSON ? "null" : "-");
}

/* A backslash, the escape, and two digits. */
static void put_code(struct columns *out, const char *escape, unsigned char byte)
{
	columns_put_byte(out, '\\');
	columns_put(out, escape);
	if (byte < 0x10)
		columns_put_byte(out, '0');
	put_digits(out, byte, true, 0, 0);
}

/* Of a byte that cannot stand in JSON as it is. Tells whether that covers the next one too. */
static bool put_json_escape(struct columns *out, unsigned char byte, unsigned char next)
{
	int letter = byte == '\n'                  ? 'n'
		     : byte == '\r'                ? 'r'
		     : byte == '\t'                ? 't'
		     : byte == '"' || byte == '\\' ? byte
						   : 0;
	bool is_c1_control = byte == 0xc2 && next >> 5 == 4;

	if (letter) {
		columns_put_byte(out, '\\');
		columns_put_byte(out, letter);
	} else {
		/* JSON has no way to hold a byte that is not UTF-8. */
		put_code(out, byte < 0x80 || is_c1_control ? "u00" : "\\x",
			 is_c1_control ? next : byte);
	}
	return is_c1_control;
}

/* With a size that no text has, it ends at its NUL: strlen() may be probed. */
static void put_text(struct columns *out, const void *text, size_t size, unsigned char mark)
{
	const unsigned char *at = text;

	if (out->style == ROWS_JSON)
		mark = '"';

	unsigned char quote = mark == '\\' ? 0 : mark;

	if (quote)
		columns_put_byte(out, quote);
	for (size_t length; size && (*at || size <= SIZE_MAX / 2); at += length, size -= length) {
		length = *at >= ' ' && *at <= '~' ? 1 : character_length(at, size);
		if (length && !(mark && (*at == mark || *at == '\\'))) {
			for (size_t i = 0; i < length; i++)
				*claim(out, 1) = (char)at[i];
			continue;
		}
		length = 1;
		if (out->style == ROWS_JSON)
			length += put_json_escape(out, *at, size > 1 ? at[1] : 0);
		else
			put_code(out, "x", *at);
	}
	if (quote)
		columns_put_byte(out, quote);
}

void columns_put_text(struct columns *out, struct span text, unsigned char mark)
{
	put_text(out, text.bytes, text.size, mark);
}

void columns_put_name(struct columns *out, const char *name)
{
	put_text(out, name, SIZE_MAX, 0);
}

static void put_column(struct columns *out, const char *name, const void *text, size_t size,
		       int width, unsigned char mark)
{
	if (!columns_begin(out, name, width))
		return;
	align(out, size, width);
	put_text(out, text, size, mark);
}

void columns_text(struct columns *out, const char *name, const struct span *text, int width)
{
	put_column(out, name, text->bytes, text->size, width, '\\');
}

void columns_name(struct columns *out, const char *name, struct strview text, int width)
{
	put_column(out, name, text.start, text.length, width, 0);
}

void columns_string(struct columns *out, const char *name, const char *text)
{
	columns_begin(out, name, 0);
	columns_put_name(out, text);
}
