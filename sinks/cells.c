#include "sinks/cells.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/shorten.h"
#include "run/sockaddr.h"

/* A longer name pushes the rest of its own row to the right. */
enum { WIDEST_ALIGNED_NAME = 40 };

const char *cells_spell_float(char text[static FLOAT_TEXT_SIZE], const struct table *table,
			      double number, bool is_single)
{
	const char *quote = isfinite(number) ? "" : table->format->word_quote;

	for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
		snprintf(text, FLOAT_TEXT_SIZE, "%s%.*g%s", quote, digits, number, quote);
		if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == number)
			break;
	}
	return text;
}

static void put_reading(struct table *table, const struct value_reading *reading, bool has_quotes)
{
	const struct table_format *format = table->format;
	struct outbuf *out = &table->out;
	char text[SOCKADDR_TEXT_SIZE];
	unsigned char character = (unsigned char)reading->number;
	bool is_negative = reading->kind == READING_SIGNED && (int64_t)reading->number < 0;

	switch (reading->kind) {
	case READING_UNKNOWN:
		outbuf_put(out, format->unknown);
		break;
	case READING_FAULT:
		outbuf_put(out, format->fault);
		break;
	case READING_TEXT:
		format->put_text(out, strview_of_span(reading->text),
				 has_quotes ? QUOTE_DOUBLE : QUOTE_BACKSLASH);
		outbuf_put(out, reading->is_cut ? format->cut_mark : "");
		break;
	case READING_SOCKADDR:
		format->put_text(out, sockaddr_spell(text, reading->text),
				 has_quotes ? QUOTE_DOUBLE : QUOTE_BACKSLASH);
		break;
	case READING_NAMES:
		format->put_text(out, strview_of_span(reading->text), QUOTE_NONE);
		break;
	case READING_CHARACTER:
		format->put_text(out, (struct strview){ (const char *)&character, 1 },
				 has_quotes ? QUOTE_SINGLE : QUOTE_BACKSLASH);
		break;
	case READING_HEX:
		table_put_hex(table, reading->number);
		break;
	case READING_F32:
	case READING_F64:
		outbuf_put(out, cells_spell_float(text, table, (double)reading_amount(reading),
						  reading->kind == READING_F32));
		break;
	default:
		if (is_negative)
			outbuf_put_char(out, '-');
		outbuf_put_decimal(out, is_negative ? -reading->number : reading->number,
				   reading->kind == READING_TIME ? TIME_DECIMALS : 0, 0);
	}
}

void cells_put_value(struct table *table, const struct named_value *value,
		     const struct value_readings *readings, bool has_quotes, struct cut_values *cut)
{
	bool is_cut = false;

	if (readings->is_array)
		outbuf_put(&table->out, table->format->list_start);
	for (unsigned i = 0; i < readings->count; i++) {
		if (i)
			outbuf_put_char(&table->out, ',');
		put_reading(table, &readings->items[i], has_quotes || readings->is_array);
		is_cut |= readings->items[i].kind == READING_TEXT && readings->items[i].is_cut;
	}
	if (readings->is_array)
		outbuf_put(&table->out, table->format->list_end);
	if (is_cut && !*table->format->cut_mark && cut->count < COUNT_OF(cut->items))
		cut->items[cut->count++] = value;
}

void cells_put_cut(struct table *table, struct cut_values *cut)
{
	if (!cut->count)
		return;
	table_begin_cell(table, COLUMN("cut", 0));
	for (size_t i = 0; i < cut->count; i++) {
		outbuf_put(&table->out, i ? "," : table->format->list_start);
		table_put_name(table, value_name(cut->items[i]));
	}
	outbuf_put(&table->out, table->format->list_end);
	cut->count = 0;
}

int cells_function_width(const struct strview *labels, size_t count, size_t indent)
{
	size_t width = strlen("FUNCTION");

	for (size_t i = 0; i < count; i++)
		if (labels[i].length + indent > width &&
		    labels[i].length + indent <= WIDEST_ALIGNED_NAME)
			width = labels[i].length + indent;
	return (int)width;
}

int cells_room(const struct table *table, size_t used)
{
	enum { USUAL_WIDTH = 120, LEAST_ROOM = 32 };
	size_t width = table->width ? table->width : USUAL_WIDTH;

	return width > used + LEAST_ROOM ? (int)(width - used) : LEAST_ROOM;
}

void cells_put_branch(struct table *table, struct strview name, unsigned depth, size_t room)
{
	struct outbuf *out = &table->out;
	size_t indent = 2 * (size_t)depth, most = room / 4 * 2, start = out->length;

	/* Past half the room, a number takes the place of further spaces. */
	if (indent > most) {
		outbuf_put_decimal(out, depth, 0, most);
		outbuf_put(out, ": ");
	} else {
		outbuf_put_repeated(out, ' ', indent);
	}
	room -= out->length - start;

	AUTOFREE char *shortened = name.length > room ? shorten_name(name, room) : NULL;

	table_put_name(table, shortened ? strview_of(shortened) : name);
}
