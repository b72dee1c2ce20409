/*
 * A run's stdout. Lines leave whole, so that they do not mix with COMMAND's, and a reader who has
 * stopped reading cannot keep a signal from ending the run.
 */
#ifndef WATCH_OUTPUT_H
#define WATCH_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
	FILE *stream; /* collects lines in memory */
	char *text;
	size_t length;
	int error; /* of the first write that failed; nothing is written after it */
};

void output_open(struct output *output);

/* Calls `while_waiting` now and then as long as the reader takes nothing. */
void output_flush(struct output *output, void (*while_waiting)(void));

/* Fails if a write did, unless that was to a closed pipe and a signal ends the run. */
const char *output_close(struct output *output);

#endif
