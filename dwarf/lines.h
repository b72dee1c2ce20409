/* The rows of a line table. */
#ifndef DWARF_LINES_H
#define DWARF_LINES_H

#include "dwarf/entry.h"

struct statement {
	uint64_t address;
	uint32_t view, file, line, column;
};

typedef void statement_visitor(const struct statement *statement, void *context);

/* Visits the rows that begin a statement, in the table's order. */
void lines_each_statement(struct unit *unit, statement_visitor *visit, void *context);

#endif
