/*
 * Numbers, untrusted text and fetched values as parts of a line. No printf: when libc is probed,
 * each of the dozens of calls inside it traps. The stream may be used directly between lines.
 */
#ifndef WATCH_COLUMNS_H
#define WATCH_COLUMNS_H

#include <stdio.h>

#include "kernel/page.h"

struct columns {
	FILE *stream;
	bool is_aligned; /* by spaces, for a terminal; else a tab ends each column */
};

/* These end their column. A number is `value` with a point before its last `decimals` digits. */
void columns_number(const struct columns *out, uint64_t value, unsigned decimals, size_t width);
void columns_text(const struct columns *out, struct span text, size_t width);
void columns_name(const struct columns *out, struct span name, size_t width); /* as -l shows it */
void columns_last_name(const struct columns *out, struct span name);          /* ends the line */

void columns_put(const struct columns *out, const char *trusted_text);
void columns_put_number(const struct columns *out, uint64_t value, unsigned decimals);

/* NAME=VALUE as the kernel prints it, but with \xHH for every byte that could mislead. */
void columns_put_field(const struct columns *out, const struct record *record,
		       const struct field *field);

#endif
