/* Plain text: with tabs between the cells for scripts, or aligned by spaces for a terminal. */
#include "output/table.h"

enum { GAP = 2 };

static void begin_tabbed_cell(struct table *table, struct strview name)
{
	(void)name;
	if (table->has_cell)
		outbuf_put_char(&table->out, '\t');
}

/* A cell is padded only when another follows, so that no line ends in spaces. */
static void begin_aligned_cell(struct table *table, struct strview name)
{
	size_t end = table->out.length;

	(void)name;
	if (table->has_cell)
		outbuf_put_repeated(&table->out, ' ',
				    GAP + (table->padded_end > end ? table->padded_end - end : 0));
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

const struct table_format table_tabbed = { .begin_cell = begin_tabbed_cell, TEXT_SYNTAX };

const struct table_format table_aligned = { .begin_cell = begin_aligned_cell,
					    .is_aligned = true,
					    TEXT_SYNTAX };
