/* Rows of named cells, which a format spells. Each format is a file of this folder. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "output/outbuf.h"
#include "support/strview.h"

/* What a text format does with untrusted text, besides escaping the bytes that could mislead. */
enum quoting {
	QUOTE_NONE = 0,
	QUOTE_BACKSLASH = '\\', /* escapes backslashes too, so that the text can be recovered */
	QUOTE_SINGLE = '\'',    /* the same, between these quotes */
	QUOTE_DOUBLE = '"',
};

struct table;

struct column {
	struct strview name;
	int width; /* for an aligned format; negative to align left */
};

struct table_format {
	void (*begin_cell)(struct table *table,
			   const struct column *column); /* or NULL for a mere tab */
	void (*put_text)(struct outbuf *out, struct strview text, enum quoting quoting);
	const char *row_end;
	const char *nothing, *unknown, *fault; /* in place of a value */
	const char *cut_mark;                  /* follows text that goes on */
	const char *word_quote; /* around a number that is not decimal, such as 0x1f or nan */
	const char *list_start, *list_end;
	const char *map_start, *map_end, *map_separator, *map_assignment;
	bool is_aligned; /* it heeds the columns' widths, and has a heading */
	bool has_names;  /* a cell bears its name, so rows may differ in their columns */
};

extern const struct table_format table_tabbed, table_aligned, table_json;

struct table {
	const struct table_format *format;
	struct outbuf out; /* the rows that are yet to be written */

	/* Writes and empties `out`. It is called between rows, whenever much has gathered. */
	void (*drain)(void *context);
	void *context;

	unsigned width;  /* of the terminal, or 0 if that is not known */
	bool is_heading; /* this row has the columns' names in place of their cells */
	bool has_cell;
	size_t padded_end; /* in `out`, of the last cell */
};

#define COLUMN(name, width) (&(struct column){ strview_of(name), width })

/* The caller then puts the content. Returns false in a heading, where the cell is complete. */
static inline bool table_begin_cell(struct table *table, const struct column *column)
{
	if (table->format->begin_cell)
		table->format->begin_cell(table, column);
	else if (table->has_cell)
		outbuf_put_char(&table->out, '\t');
	table->has_cell = true;
	return !table->is_heading;
}

/* Begins a cell if cells have names. Otherwise the last cell goes on, after the `joint`. */
void table_begin_part(struct table *table, const struct column *column, char joint);

void table_end_row(struct table *table);

/* For text that is put into `out` by other means, after whole lines. */
void table_drain_if_full(struct table *table);

/* Whole cells. A number is `value` with a point before its last `decimals` digits. */
void table_number(struct table *table, const struct column *column, uint64_t value,
		  unsigned decimals);
void table_text(struct table *table, const struct column *column, struct strview text,
		enum quoting quoting);
void table_string(struct table *table, const struct column *column, const char *text);
void table_nothing(struct table *table, const struct column *column);

/* Trusted text, aligned as a number is. */
void table_numeral(struct table *table, const struct column *column, const char *text);

/* Parts of a cell. */
void table_put_name(struct table *table, struct strview name);
void table_put_hex(struct table *table, uint64_t value);

#endif
