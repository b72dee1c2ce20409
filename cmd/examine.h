/* What lies under an installed probe today: a function, or a file that was overwritten. */
#ifndef CMD_EXAMINE_H
#define CMD_EXAMINE_H

#include "kernel/installed.h"

struct row {
	const struct installed_probe *item;
	const char *hits;
	char *function; /* NULL if unknown */
	bool is_enabled, is_overwritten;
};

/* Sets `function` and `is_overwritten`. The rows are in one array; the pointers get sorted. */
void rows_examine(struct row **rows, size_t count, const struct tracefs *tracefs,
		  bool demangle_names);

#endif
