/* The probes that are installed, as uprobe_events lists them. */
#ifndef KERNEL_INSTALLED_H
#define KERNEL_INSTALLED_H

#include <string.h>

#include "tracefs.h"

/* One location of an event; an event with several has a row for each. */
struct installed {
	bool is_return, has_reference_counter;
	const char *group, *event;
	const char *path; /* as its writer spelled it: maybe relative, or under /proc/self */
	uint64_t offset;
	const char *place;     /* ":0xOFFSET" and any "(COUNTER)", as the kernel prints them */
	const char *arguments; /* "" or NAME=BODY words */
	const struct installed *newest_at_offset;
	bool is_alone_at_offset;
	bool offset_has_one_path; /* all probes at this offset spell their path alike */
};

struct listing {
	struct installed *items;      /* in the kernel's order: oldest first */
	struct installed **by_offset; /* the same, by offset and then age */
	size_t count;
	char *text;
};

/* Takes over `text`, which came from malloc(). Lines that are no probes are left out. */
void listing_parse(struct listing *listing, char *text);

/* Returns NULL or a whole message; free the listing either way. */
const char *listing_read(struct listing *listing, const struct tracefs *tracefs);
void listing_free(struct listing *listing);

/* Where the probes at `offset` start in by_offset. */
size_t listing_first_at(const struct listing *listing, uint64_t offset);

#endif
