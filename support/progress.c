#include "support/progress.h"

#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "support/clock.h"

enum { PATIENCE_MS = 1000, PAUSE_MS = 100 };

static uint64_t next_showing; /* or 0 for never */
static int width;             /* of what has been written over the line */

static uint64_t milliseconds(void)
{
	return clock_now() / NS_PER_MS;
}

void progress_begin(void)
{
	if (isatty(STDERR_FILENO))
		next_showing = milliseconds() + PATIENCE_MS;
}

void progress_show(const char *step, size_t done, size_t total)
{
	if (!next_showing || milliseconds() < next_showing)
		return;
	next_showing = milliseconds() + PAUSE_MS;
	progress_wipe();
	width = fprintf(stderr, "uprobe: %s: %zu of %zu", step, done, total);
	fflush(stderr);
}

void progress_wipe(void)
{
	if (width <= 0)
		return;
	fprintf(stderr, "\r%*s\r", width, "");
	fflush(stderr);
	width = 0;
}
