/* The one formatter of what is written to uprobe_events. The caller frees each text. */
#ifndef KERNEL_LINE_H
#define KERNEL_LINE_H

#include "kernel/fetch.h"

/* The most that a line takes besides its path and fetches: "p:GROUP/EVENT ", then ":0xOFFSET". */
enum { LINE_MAX_FRAME = 2 + 2 * (TRACEFS_MAX_NAME + 1) + 3 + 16 };

/* Where a breakpoint goes. */
struct location {
	const char *path;
	uint64_t offset;
	uint64_t semaphore; /* the file offset of a USDT reference counter, or 0 */
};

/* One location of an event, as the kernel is told of it. */
struct probe {
	bool is_uretprobe;
	const char *group; /* NULL for the default */
	const char *event;
	struct location location;
	unsigned offset_digits; /* the least number; a removal must pad as the kernel does */
	const struct fetch_list *fetches; /* or NULL */
};

char *line_adding(const struct probe *probe);

/* Removes the probe's location, or with `is_whole` its event. */
char *line_removing(const struct probe *probe, bool is_whole);

/* How many bytes the fetch takes in a line, less its name. */
size_t line_body_length(const struct fetch *fetch);

/* The fetches as a line has them, with a space before each. */
char *line_of_fetches(const struct fetch_list *fetches);
size_t line_fetches_length(const struct fetch_list *fetches);

/* Whether `text` is these fetches, with or without the names that the kernel gives by default. */
bool line_spells_fetches(const char *text, const struct fetch_list *fetches);

#endif
