/* Plain text: with tabs between the cells for scripts, or aligned by spaces for a terminal. */
#include "output/table.h"

enum { GAP = 2 };

static void put_heading(struct outbuf *out, const struct column *column)
{
	int padding = column->width - (int)column->name.length;

	outbuf_put_repeated(out, ' ', padding > 0 ? (size_t)padding : 0);
	for (size_t i = 0; i < column->name.length; i++)
		outbuf_put_char(out, (char)toupper((unsigned char)column->name.start[i]));
}

/* A cell is padded only when another follows, so that no line ends in spaces. */
static void begin_aligned_cell(struct table *table, const struct column *column)
{
	size_t end = table->out.length;

	if (table->has_cell)
		outbuf_put_repeated(&table->out, ' ',
				    GAP + (table->padded_end > end ? table->padded_end - end : 0));
	table->padded_end = table->out.length + (size_t)(column->width < 0 ? -column->width : 0);
	if (table->is_heading)
		put_heading(&table->out, column);
}

static void put_text(struct outbuf *out, struct strview text, enum quoting quoting)
{
	bool has_quotes = quoting == QUOTE_SINGLE || quoting == QUOTE_DOUBLE;

	if (has_quotes)
		outbuf_put_char(out, (char)quoting);
	for (size_t done; (done = outbuf_put_printable(out, text, (char)quoting)) < text.length;
	     text = strview_from(text, done + 1)) {
		outbuf_put(out, "\\x");
		outbuf_put_hex(out, (unsigned char)text.start[done], 2);
	}
	if (has_quotes)
		outbuf_put_char(out, (char)quoting);
}

#define TEXT_SYNTAX                                                                                \
	.put_text = put_text, .row_end = "\n", .nothing = "-", .unknown = "?", .fault = "(fault)", \
	.cut_mark = "...", .word_quote = "", .list_start = "{", .list_end = "}", .map_start = "",  \
	.map_end = "", .map_separator = " ", .map_assignment = "="

const struct table_format table_tabbed = { TEXT_SYNTAX };

const struct table_format table_aligned = { .begin_cell = begin_aligned_cell,
					    .is_aligned = true,
					    TEXT_SYNTAX };
