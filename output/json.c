/* JSON Lines: an object for each row. */
#include "output/table.h"

/* Escapes the character at the start of `text`, and returns its length. */
static size_t put_escape(struct outbuf *out, struct span text)
{
	static const char *const short_escapes[0x80] = {
		['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t", ['"'] = "\\\"", ['\\'] = "\\\\",
	};
	unsigned char byte = span_u8(text, 0), next = span_u8(text, 1);
	bool is_c1_control = byte == 0xc2 && next >= 0x80 && next < 0xa0;

	if (byte < 0x80 && short_escapes[byte]) {
		outbuf_put(out, short_escapes[byte]);
		return 1;
	}
	/* JSON cannot hold a byte that is not UTF-8, so the string gets the text \xHH. */
	outbuf_put(out, byte < 0x80 || is_c1_control ? "\\u00" : "\\\\x");
	outbuf_put_hex(out, is_c1_control ? next : byte, 2);
	return is_c1_control ? 2 : 1;
}

static void put_text(struct outbuf *out, struct strview text, enum quoting quoting)
{
	(void)quoting;
	outbuf_put_char(out, '"');
	for (size_t done; (done = outbuf_put_printable(out, text, '"')) < text.length;)
		text = strview_from(text,
				    done + put_escape(out, span_of_view(strview_from(text, done))));
	outbuf_put_char(out, '"');
}

static void begin_cell(struct table *table, const struct column *column)
{
	outbuf_put_char(&table->out, table->has_cell ? ',' : '{');
	table_put_name(table, column->name);
	outbuf_put_char(&table->out, ':');
}

const struct table_format table_json = {
	.begin_cell = begin_cell,
	.put_text = put_text,
	.row_end = "}\n",
	.nothing = "null",
	.unknown = "null",
	.fault = "null",
	.cut_mark = "",
	.word_quote = "\"",
	.list_start = "[",
	.list_end = "]",
	.map_start = "{",
	.map_end = "}",
	.map_separator = ",",
	.map_assignment = ":",
	.has_names = true,
};
