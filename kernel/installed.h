/* The probes that are installed, whoever made them, as uprobe_events has them. */
#ifndef KERNEL_INSTALLED_H
#define KERNEL_INSTALLED_H

#include "kernel/line.h"

struct installed_probe {
	/* The group is never NULL. The path is as its writer spelled it, so it may be relative. */
	struct probe probe;
	const char *fetch_text; /* "" or NAME=BODY words, in place of probe.fetches */

	/* An event's locations, oldest first. */
	const struct installed_probe *first_in_event, *next_in_event;

	const struct installed_probe *newest_at_offset;
	bool is_alone_at_offset;
	bool offset_has_one_path; /* all probes at this offset spell their path alike */
};

struct installed {
	struct installed_probe *items;      /* in the kernel's order: oldest first */
	struct installed_probe **by_offset; /* the same, by offset and then age */
	size_t count;
	char *text;
};

/* Takes over `text`, which is NULL or from malloc(). Lines that are no probes are left out. */
void installed_parse(struct installed *installed, char *text);

/* Free `installed` even after a failure. */
const char *installed_read(struct installed *installed, const struct tracefs *tracefs);
void installed_free(struct installed *installed);

/* Where the probes at `offset` start in by_offset. */
size_t installed_first_at(const struct installed *installed, uint64_t offset);

#endif
