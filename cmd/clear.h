/* -C: disables and removes events. */
#ifndef CMD_CLEAR_H
#define CMD_CLEAR_H

#include "find/functions.h"

struct clear_request {
	const char *group;                    /* or NULL for all */
	const char *path;                     /* absolute, or NULL for all */
	const struct mapped_file *file;       /* what is at that path; NULL if it has gone */
	const struct function_set *functions; /* or NULL for all */
	bool is_dry_run;
};

/* Reports its own errors, and returns the program's exit status. */
int clear_probes(const struct clear_request *request);

#endif
