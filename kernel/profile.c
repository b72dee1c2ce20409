#include "kernel/profile.h"

#include <stdlib.h>
#include <string.h>

#include "support/memory.h"

enum { ATTEMPTS = 3 };

struct profile_row {
	const char *event;
	uint64_t hits;
};

/* A row is a path, an event and a count. The kernel takes no path that has a space. */
static bool next_row(char **rest, struct profile_row *row)
{
	char *line = strsep(rest, "\n"), *state = NULL;

	if (!line || !strtok_r(line, " ", &state) || !(row->event = strtok_r(NULL, " ", &state)))
		return false;

	const char *count = strtok_r(NULL, " ", &state);

	row->hits = count ? strtoull(count, NULL, 10) : 0;
	return true;
}

uint64_t profile_hits(const struct tracefs *tracefs, bool (*counts)(const char *event))
{
	char *text = tracefs_read(tracefs, "uprobe_profile"), *rest = text;
	uint64_t total = 0;

	for (struct profile_row row; next_row(&rest, &row);)
		total += counts(row.event) ? row.hits : 0;
	free(text);
	return total;
}

/* The profile's rows are in the order of uprobe_events. False if that changed since it was read. */
static bool read_hits(const struct tracefs *tracefs, const struct installed *installed,
		      uint64_t *hits)
{
	char *text = tracefs_read(tracefs, "uprobe_profile"), *rest = text;
	bool is_in_step = true;
	size_t count = 0;

	for (struct profile_row row; is_in_step && next_row(&rest, &row);) {
		is_in_step = count < installed->count &&
			     strcmp(row.event, installed->items[count].probe.event) == 0;
		if (is_in_step)
			hits[count++] = row.hits;
	}
	free(text);
	return is_in_step && count == installed->count;
}

void profile_each(const struct tracefs *tracefs, const char *group, profile_visitor *visit,
		  void *context)
{
	bool is_read = false;

	for (int attempt = 0; !is_read && attempt < ATTEMPTS; attempt++) {
		struct installed installed;

		(void)installed_read(&installed, tracefs);

		uint64_t *hits = xcalloc(installed.count, sizeof(*hits));

		is_read = read_hits(tracefs, &installed, hits);
		for (size_t i = 0; is_read && i < installed.count; i++)
			if (strcmp(installed.items[i].probe.group, group) == 0)
				visit(&installed.items[i], hits[i], context);
		free(hits);
		installed_free(&installed);
	}
}
