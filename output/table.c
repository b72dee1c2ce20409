#include "output/table.h"

enum { DRAIN_SIZE = 1 << 16 };

/* The width that a right-aligned cell is padded to. */
static size_t right_width(const struct table *table, const struct column *column)
{
	return table->format->is_aligned && column->width > 0 ? (size_t)column->width : 0;
}

void table_begin_part(struct table *table, const struct column *column, char joint)
{
	if (table->format->has_names)
		table_begin_cell(table, column);
	else
		outbuf_put_char(&table->out, joint);
}

void table_drain_if_full(struct table *table)
{
	if (table->out.length >= DRAIN_SIZE)
		table->drain(table->context);
}

void table_end_row(struct table *table)
{
	outbuf_put(&table->out, table->format->row_end);
	table->has_cell = table->is_heading = false;
	table_drain_if_full(table);
}

void table_number(struct table *table, const struct column *column, uint64_t value,
		  unsigned decimals)
{
	if (table_begin_cell(table, column))
		outbuf_put_decimal(&table->out, value, decimals, right_width(table, column));
}

void table_text(struct table *table, const struct column *column, struct strview text,
		enum quoting quoting)
{
	if (table_begin_cell(table, column))
		table->format->put_text(&table->out, text, quoting);
}

void table_string(struct table *table, const struct column *column, const char *text)
{
	if (table_begin_cell(table, column))
		table_put_name(table, strview_of(text));
}

void table_numeral(struct table *table, const struct column *column, const char *text)
{
	size_t width = right_width(table, column), length = strlen(text);

	if (!table_begin_cell(table, column))
		return;
	outbuf_put_repeated(&table->out, ' ', width > length ? width - length : 0);
	outbuf_put(&table->out, text);
}

void table_nothing(struct table *table, const struct column *column)
{
	table_numeral(table, column, table->format->nothing);
}

void table_put_name(struct table *table, struct strview name)
{
	table->format->put_text(&table->out, name, QUOTE_NONE);
}

void table_put_hex(struct table *table, uint64_t value)
{
	outbuf_put(&table->out, table->format->word_quote);
	outbuf_put(&table->out, "0x");
	outbuf_put_hex(&table->out, value, 1);
	outbuf_put(&table->out, table->format->word_quote);
}
