/* -t: a row for each entry and return. */
#ifndef WATCH_ROWS_H
#define WATCH_ROWS_H

#include "watch/hits.h"

/* The owner frees the text of `cut_names`, which starts zeroed. */
struct rows {
	const struct hits *hits;
	struct columns *out;
	uint64_t start_time;
	struct columns cut_names;
};

/* A view, whose context is the rows. */
void rows_print(const struct sighting *call, void *context);

/* If they are aligned. */
void rows_print_heading(struct rows *rows);

#endif
