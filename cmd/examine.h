/* What lies under an installed probe today: a function, or a file that was overwritten. */
#ifndef CMD_EXAMINE_H
#define CMD_EXAMINE_H

#include "kernel/installed.h"
#include "names.h"

struct row {
	const struct installed_probe *item;
	const char *hits;
	char *function; /* NULL if unknown */
	bool is_enabled, is_overwritten, is_excluded;
};

/*
 * Sets `function`, `is_overwritten` and `is_excluded`, by the pattern's rules and its `excluded`.
 * The rows are in one array; the pointers get sorted. Returns NULL or a whole message.
 */
const char *rows_examine(struct row **rows, size_t count, const struct tracefs *tracefs,
			 const struct pattern *pattern);

#endif
