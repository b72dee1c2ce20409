#include "watch/columns.h"

#include "support/report.h"

enum { GAP = 2 };

/* The start of a line: even putc_unlocked() may be a call into libc. */
static struct {
	size_t length;
	char bytes[1024];
} pending;

static void spill(const struct columns *out)
{
	fwrite_unlocked(pending.bytes, 1, pending.length, out->stream);
	pending.length = 0;
}

static void put(const struct columns *out, int byte)
{
	pending.bytes[pending.length++] = (char)byte;
	if (byte == '\n' || pending.length == sizeof(pending.bytes))
		spill(out);
}

void columns_put(const struct columns *out, const char *trusted_text)
{
	while (*trusted_text)
		put(out, *trusted_text++);
}

static void pad(const struct columns *out, size_t used, size_t width)
{
	for (; out->is_aligned && used < width; used++)
		put(out, ' ');
}

static void end_column(const struct columns *out)
{
	if (out->is_aligned)
		pad(out, 0, GAP);
	else
		put(out, '\t');
}

static void put_digits(const struct columns *out, uint64_t value, unsigned base, unsigned decimals,
		       size_t width)
{
	char digits[sizeof("18446744073709551615.")];
	size_t count = 0;

	do {
		if (decimals && count == decimals)
			digits[count++] = '.';
		digits[count++] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value || count <= decimals);
	pad(out, count, width);
	while (count)
		put(out, digits[--count]);
}

void columns_put_number(const struct columns *out, uint64_t value, unsigned decimals)
{
	put_digits(out, value, 10, decimals, 0);
}

void columns_number(const struct columns *out, uint64_t value, unsigned decimals, size_t width)
{
	put_digits(out, value, 10, decimals, width);
	end_column(out);
}

/* With a `quote`, that byte and the backslash are escaped too. */
static void put_escaped(const struct columns *out, struct span text, unsigned char quote)
{
	for (size_t i = 0, end; i < text.size; i = end) {
		unsigned char byte = text.bytes[i];

		end = i + 1;
		if (byte > 0x7f) {
			while (end < text.size && text.bytes[end] > 0x7f)
				end++;
			spill(out);
			print_escaped(out->stream, (const char *)text.bytes + i, end - i);
		} else if (byte < ' ' || byte == 0x7f || byte == quote || (quote && byte == '\\')) {
			columns_put(out, byte < 0x10 ? "\\x0" : "\\x");
			put_digits(out, byte, 16, 0, 0);
		} else {
			put(out, byte);
		}
	}
}

void columns_text(const struct columns *out, struct span text, size_t width)
{
	put_escaped(out, text, '\\');
	pad(out, text.size, width);
	end_column(out);
}

void columns_name(const struct columns *out, struct span name, size_t width)
{
	put_escaped(out, name, 0);
	pad(out, name.size, width);
	end_column(out);
}

void columns_last_name(const struct columns *out, struct span name)
{
	put_escaped(out, name, 0);
	put(out, '\n');
}

static void put_quoted(const struct columns *out, struct span text, unsigned char quote)
{
	put(out, quote);
	put_escaped(out, text, quote);
	put(out, quote);
}

static void put_value(const struct columns *out, const struct record *record,
		      const struct field *field, unsigned element)
{
	uint64_t value = record_number(record, field, element);
	uint64_t sign = UINT64_C(1) << (8 * field->width - 1);

	if (field->style == STYLE_STRING) {
		struct span string = record_string(record, field, element);

		if (string.bytes)
			put_quoted(out, string, '"');
		else
			columns_put(out, "(fault)");
	} else if (field->style == STYLE_CHARACTER) {
		unsigned char character = (unsigned char)value;

		put_quoted(out, (struct span){ .bytes = &character, .size = 1 }, '\'');
	} else if (field->style == STYLE_HEX) {
		columns_put(out, "0x");
		put_digits(out, value, 16, 0, 0);
	} else {
		if (field->style == STYLE_SIGNED && (value & sign)) {
			put(out, '-');
			value = sign - (value & (sign - 1));
		}
		columns_put_number(out, value, 0);
	}
}

void columns_put_field(const struct columns *out, const struct record *record,
		       const struct field *field)
{
	put_escaped(out, (struct span){ .bytes = field->name, .size = field->name_length }, 0);
	columns_put(out, field->is_array ? "={" : "=");
	for (unsigned element = 0; element < field->count; element++) {
		if (element)
			put(out, ',');
		put_value(out, record, field, element);
	}
	if (field->is_array)
		put(out, '}');
}
