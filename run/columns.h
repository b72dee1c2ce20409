/*
 * Rows of numbers and untrusted text, collected in memory. No printf: when libc is probed, each of
 * the dozens of calls inside it traps.
 */
#ifndef RUN_COLUMNS_H
#define RUN_COLUMNS_H

#include "support/span.h"
#include "support/strview.h"

enum row_style { ROWS_TABBED, ROWS_ALIGNED /* by spaces, for a terminal */, ROWS_JSON };

/* Starts zeroed, but for `style`. The owner takes text away, and frees it at the end. */
struct columns {
	enum row_style style;
	bool is_heading; /* this row has the columns' names in place of their values */
	char *text;
	size_t length, capacity;
	bool has_column;
	size_t padding; /* that the last column is owed, if another follows */
};

/* Starts a column. False in a heading, where that is all of it. A negative width aligns left. */
bool columns_begin(struct columns *out, const char *name, int width);
void columns_end_row(struct columns *out);

/* Whole columns. A number is `value` with a point before its last `decimals` digits. */
void columns_number(struct columns *out, const char *name, uint64_t value, unsigned decimals,
		    int width);
void columns_nothing(struct columns *out, const char *name, int width); /* - or null */
void columns_text(struct columns *out, const char *name, const struct span *text, int width);
void columns_name(struct columns *out, const char *name, struct strview text,
		  int width);                                                 /* as -l */
void columns_string(struct columns *out, const char *name, const char *text); /* the same */
void columns_offset(struct columns *out, const char *name, uint64_t offset);

/* Parts of a column. */
void columns_put_byte(struct columns *out, int trusted_byte);
void columns_put(struct columns *out, const char *trusted_text);
void columns_put_bytes(struct columns *out, struct span trusted_bytes);
void columns_put_part(struct columns *out, const char *part, size_t size); /* of another's text */
void columns_put_number(struct columns *out, uint64_t value, unsigned decimals);
void columns_put_hex(struct columns *out, uint64_t value);
void columns_put_repeated(struct columns *out, char character, size_t count);

/*
 * With \xHH for every byte that could mislead, and with a `mark` also for that and the backslash.
 * Any other mark than the backslash is a quote. JSON has its own quotes and escapes.
 */
void columns_put_text(struct columns *out, struct span text, unsigned char mark);
void columns_put_name(struct columns *out, const char *name); /* the same, without a mark */

#endif
