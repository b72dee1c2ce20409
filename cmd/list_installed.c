/* -L: the installed probes, whoever made them, each with its function. */
#include <stdlib.h>

#include "cmd/command.h"
#include "cmd/examine.h"
#include "kernel/busy.h"
#include "support/hashtable.h"
#include "support/strview.h"

enum { READ_ATTEMPTS = 5 };

/* Static: what it holds is left for the program's end to free. */
struct probe_listing {
	struct tracefs tracefs;
	struct installed installed;
	char *profile;
	struct row *rows; /* in the kernel's order */
	struct row **sorted;
	size_t count;
};

static const char *next_word(char **text)
{
	if (!*text)
		return "";
	*text += strspn(*text, " \n");
	return strsep(text, " \n");
}

/* "PATH EVENT HITS", without the group but in the kernel's order. False if that has changed. */
static bool read_hits(struct probe_listing *listing)
{
	char *rest = listing->profile = tracefs_read(&listing->tracefs, "uprobe_profile");

	for (size_t i = 0; i < listing->installed.count; i++) {
		const struct probe *probe = &listing->installed.items[i].probe;

		if (strcmp(next_word(&rest), probe->location.path) != 0 ||
		    strcmp(next_word(&rest), probe->event) != 0)
			return false;
		listing->rows[i].hits = next_word(&rest);
	}
	return true;
}

static void read_rows(struct probe_listing *listing, const char *group)
{
	bool has_hits = false;

	for (int attempt = 0; attempt < READ_ATTEMPTS && !has_hits; attempt++) {
		free(listing->rows);
		free(listing->profile);
		installed_free(&listing->installed);
		must(installed_read(&listing->installed, &listing->tracefs));
		listing->rows = xcalloc(listing->installed.count, sizeof(struct row));
		has_hits = read_hits(listing);
	}
	listing->sorted = xcalloc(listing->installed.count, sizeof(struct row *));
	for (size_t i = 0; i < listing->installed.count; i++) {
		const struct installed_probe *item = &listing->installed.items[i];

		if (group && strcmp(item->probe.group, group) != 0)
			continue;

		struct row *row = &listing->rows[listing->count];

		row->item = item;
		row->hits = has_hits ? listing->rows[i].hits : "?";
		listing->sorted[listing->count++] = row;
	}
}

/* set_event has a GROUP:EVENT line for each enabled event. */
static const char *mark_enabled(void *context, const char *place)
{
	const struct probe_listing *listing = context;
	char *text = tracefs_read(&listing->tracefs, "%s/set_event", place);
	char name[TRACEFS_MAX_NAME + TRACEFS_MAX_NAME + sizeof(":")];
	struct name_table enabled = { 0 };

	for (char *rest = text; rest;)
		name_table_add(&enabled, strsep(&rest, "\n"));
	for (struct row *row = listing->rows; row < listing->rows + listing->count; row++) {
		snprintf(name, sizeof(name), "%s:%s", row->item->probe.group,
			 row->item->probe.event);
		row->is_enabled |= name_table_find(&enabled, name) != NULL;
	}
	name_table_free(&enabled);
	free(text);
	return NULL;
}

static void print_row(struct table *table, const struct row *row)
{
	const struct probe *probe = &row->item->probe;
	const char *unknown = table->format->unknown;

	table_string(table, COLUMN("group", 0), probe->group);
	table_begin_part(table, COLUMN("event", 0), '/');
	table_put_name(table, strview_of(probe->event));
	table_string(table, COLUMN("type", 0), probe->is_uretprobe ? "r" : "p");
	table_string(table, COLUMN("state", 0), row->is_enabled ? "on" : "off");
	if (*row->hits == '?')
		table_numeral(table, COLUMN("hits", 0), unknown);
	else
		table_number(table, COLUMN("hits", 0), strtoull(row->hits, NULL, 10), 0);
	table_string(table, COLUMN("path", 0), probe->location.path);
	table_begin_part(table, COLUMN("offset", 0), ':');
	table_put_hex(table, probe->location.offset);
	if (row->function)
		table_string(table, COLUMN("function", 0), row->function);
	else
		table_numeral(table, COLUMN("function", 0), unknown);
	if (row->is_overwritten && !row->function) {
		table_begin_part(table, COLUMN("overwritten", 0), ' ');
		outbuf_put(&table->out, table->format->has_names ? "true" : "(overwritten)");
	}
	table_end_row(table);
}

int command_list_installed(const struct query *query)
{
	static struct probe_listing listing;
	struct table table;

	/* Only a writer can ask the kernel whether a file was replaced. */
	if (tracefs_open(&listing.tracefs, true)) {
		tracefs_close(&listing.tracefs);
		must(tracefs_open(&listing.tracefs, false));
	}
	read_rows(&listing, query->group);
	busy_each_place(&listing.tracefs, mark_enabled, &listing);
	must(rows_examine(listing.sorted, listing.count, &listing.tracefs, &query->exclusion));
	listing_open(&table, query);
	for (size_t i = 0; i < listing.count; i++)
		if (!listing.rows[i].is_excluded)
			print_row(&table, &listing.rows[i]);
	listing_close(&table);
	return EXIT_DONE;
}
