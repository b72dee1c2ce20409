#include "watch/columns.h"

#include "support/report.h"

enum { GAP = 2, LEAST_CAPACITY = 4096 };

static void put(struct columns *out, int byte)
{
	if (out->length == out->capacity) {
		out->capacity = 2 * out->capacity + LEAST_CAPACITY;
		out->text = resize(out->text, out->capacity, 1);
	}
	out->text[out->length++] = (char)byte;
}

void columns_put_byte(struct columns *out, int trusted_byte)
{
	put(out, trusted_byte);
}

void columns_put(struct columns *out, const char *trusted_text)
{
	while (*trusted_text)
		put(out, *trusted_text++);
}

void columns_put_bytes(struct columns *out, struct span trusted_bytes)
{
	for (size_t i = 0; i < trusted_bytes.size; i++)
		put(out, trusted_bytes.bytes[i]);
}

void columns_put_repeated(struct columns *out, char character, size_t count)
{
	while (count--)
		put(out, character);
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
		put(out, out->has_column ? ',' : '{');
		columns_put_name(out, name);
		put(out, ':');
	} else if (out->has_column && out->style == ROWS_TABBED) {
		put(out, '\t');
	} else if (out->has_column) {
		columns_put_repeated(out, ' ', out->padding + GAP);
	}
	out->has_column = true;
	out->padding = 0;
	if (!out->is_heading)
		return true;
	align(out, strlen(name), width);
	for (; *name; name++)
		put(out, *name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name);
	return false;
}

void columns_end_row(struct columns *out)
{
	columns_put(out, &"}\n"[out->style != ROWS_JSON]);
	out->has_column = out->is_heading = false;
}

static void put_digits(struct columns *out, uint64_t value, unsigned base, unsigned decimals,
		       int width)
{
	char digits[sizeof("18446744073709551615.")];
	size_t count = 0;

	do {
		if (decimals && count == decimals)
			digits[count++] = '.';
		digits[count++] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value || count <= decimals);
	align(out, count, width);
	while (count)
		put(out, digits[--count]);
}

void columns_put_number(struct columns *out, uint64_t value, unsigned decimals)
{
	put_digits(out, value, 10, decimals, 0);
}

void columns_put_hex(struct columns *out, uint64_t value)
{
	columns_put(out, &"\"0x"[out->style != ROWS_JSON]);
	put_digits(out, value, 16, 0, 0);
	if (out->style == ROWS_JSON)
		put(out, '"');
}

void columns_number(struct columns *out, const char *name, uint64_t value, unsigned decimals,
		    int width)
{
	if (columns_begin(out, name, width))
		put_digits(out, value, 10, decimals, width);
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
	put(out, '\\');
	columns_put(out, escape);
	if (byte < 0x10)
		put(out, '0');
	put_digits(out, byte, 16, 0, 0);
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
		put(out, '\\');
		put(out, letter);
	} else {
		/* JSON has no way to hold a byte that is not UTF-8. */
		put_code(out, byte < 0x80 || is_c1_control ? "u00" : "\\x",
			 is_c1_control ? next : byte);
	}
	return is_c1_control;
}

static void put_text(struct columns *out, const void *text, size_t size, unsigned char mark)
{
	const unsigned char *at = text;

	if (out->style == ROWS_JSON)
		mark = '"';

	unsigned char quote = mark == '\\' ? 0 : mark;

	if (quote)
		put(out, quote);
	for (size_t length; size; at += length, size -= length) {
		length = character_length(at, size);
		if (length && !(mark && (*at == mark || *at == '\\'))) {
			for (size_t i = 0; i < length; i++)
				put(out, at[i]);
			continue;
		}
		length = 1;
		if (out->style == ROWS_JSON)
			length += put_json_escape(out, *at, size > 1 ? at[1] : 0);
		else
			put_code(out, "x", *at);
	}
	if (quote)
		put(out, quote);
}

void columns_put_text(struct columns *out, struct span text, unsigned char mark)
{
	put_text(out, text.bytes, text.size, mark);
}

void columns_put_name(struct columns *out, const char *name)
{
	size_t length = 0;

	while (name[length])
		length++;
	put_text(out, name, length, 0);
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

void columns_name(struct columns *out, const char *name, struct word text, int width)
{
	put_column(out, name, text.start, text.length, width, 0);
}

void columns_string(struct columns *out, const char *name, const char *text)
{
	columns_begin(out, name, 0);
	columns_put_name(out, text);
}
