/* -t: a row for each entry and return. */
#ifndef RUN_ROWS_H
#define RUN_ROWS_H

#include "run/hits.h"

enum { ROWS_KEPT_FORMS = 64 };

/*
 * A row after its SECONDS, with blanks for the values. A thread's next hit at that place has the
 * same one, and spelling it costs more than all the rest of a hit.
 */
struct row_form {
	uint64_t who, what; /* with COMM, all that it depends on */
	size_t comm_size;
	unsigned char comm[COMM_SIZE];
	struct columns text;
	struct row_blank {
		size_t place;
		const struct named_value *value;
	} * blanks;
	size_t blank_count;
};

/* Starts zeroed, but for the first three. */
struct rows {
	const struct hits *hits;
	struct columns *out;
	uint64_t start_time;
	struct columns cut_names;
	struct row_form forms[ROWS_KEPT_FORMS];
};

/* A view, whose context is the rows. */
void rows_print(const struct sighting *call, void *context);

/* If they are aligned. */
void rows_print_heading(struct rows *rows);

void rows_free(struct rows *rows);

#endif
