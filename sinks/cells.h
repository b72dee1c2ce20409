/* A call's values as the cells of a table: spelled as the kernel does, but escaped. */
#ifndef SINKS_CELLS_H
#define SINKS_CELLS_H

#include "output/table.h"
#include "run/reading.h"

/* The values of one row whose text was cut, for a format that has no mark for that. */
struct cut_values {
	const struct named_value *items[TRACEFS_MAX_ARGUMENTS];
	size_t count;
};

enum { FLOAT_TEXT_SIZE = 40 };

/* With the fewest digits that give the same number back. Returns `text`. */
const char *cells_spell_float(char text[static FLOAT_TEXT_SIZE], const struct table *table,
			      double number, bool is_single);

/* Puts a value's readings. Text has no quotes unless it is in an array, or `has_quotes`. */
void cells_put_value(struct table *table, const struct named_value *value,
		     const struct value_readings *readings, bool has_quotes,
		     struct cut_values *cut);

/* Adds the column "cut" if there are any such values, and forgets them. */
void cells_put_cut(struct table *table, struct cut_values *cut);

/* The width of the column FUNCTION, which leaves room for an indent of so many spaces. */
int cells_function_width(const struct strview *labels, size_t count, size_t indent);

/* The columns that a terminal has left for a name after so many, but never too few for one. */
int cells_room(const struct table *table, size_t used);

/* Puts a name with the indent of its depth in a tree, and shortens it to fit `room` columns. */
void cells_put_branch(struct table *table, struct strview name, unsigned depth, size_t room);

#endif
