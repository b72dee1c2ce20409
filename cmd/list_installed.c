/* -L: the installed probes, whoever made them, each with its function. */
#include <stdlib.h>

#include "cmd/command.h"
#include "cmd/examine.h"
#include "kernel/busy.h"
#include "support/hashtable.h"
#include "support/strview.h"

enum { READ_ATTEMPTS = 5 };

/* Static: what it holds is left for the program's end to free. */
struct table {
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
static bool read_hits(struct table *table)
{
	char *rest = table->profile = tracefs_read(&table->tracefs, "uprobe_profile");

	for (size_t i = 0; i < table->installed.count; i++) {
		const struct probe *probe = &table->installed.items[i].probe;

		if (strcmp(next_word(&rest), probe->location.path) != 0 ||
		    strcmp(next_word(&rest), probe->event) != 0)
			return false;
		table->rows[i].hits = next_word(&rest);
	}
	return true;
}

static void read_rows(struct table *table, const char *group)
{
	bool has_hits = false;

	for (int attempt = 0; attempt < READ_ATTEMPTS && !has_hits; attempt++) {
		free(table->rows);
		free(table->profile);
		installed_free(&table->installed);
		must(installed_read(&table->installed, &table->tracefs));
		table->rows = xcalloc(table->installed.count, sizeof(struct row));
		has_hits = read_hits(table);
	}
	table->sorted = xcalloc(table->installed.count, sizeof(struct row *));
	for (size_t i = 0; i < table->installed.count; i++) {
		const struct installed_probe *item = &table->installed.items[i];

		if (group && strcmp(item->probe.group, group) != 0)
			continue;

		struct row *row = &table->rows[table->count];

		row->item = item;
		row->hits = has_hits ? table->rows[i].hits : "?";
		table->sorted[table->count++] = row;
	}
}

/* set_event has a GROUP:EVENT line for each enabled event. */
static const char *mark_enabled(void *context, const char *place)
{
	const struct table *table = context;
	char *text = tracefs_read(&table->tracefs, "%s/set_event", place);
	char name[TRACEFS_MAX_NAME + TRACEFS_MAX_NAME + sizeof(":")];
	struct name_table enabled = { 0 };

	for (char *rest = text; rest;)
		name_table_add(&enabled, strsep(&rest, "\n"));
	for (struct row *row = table->rows; row < table->rows + table->count; row++) {
		snprintf(name, sizeof(name), "%s:%s", row->item->probe.group,
			 row->item->probe.event);
		row->is_enabled |= name_table_find(&enabled, name) != NULL;
	}
	name_table_free(&enabled);
	free(text);
	return NULL;
}

/* JSON has a column for each half of GROUP/EVENT and PATH:0xOFFSET. */
static void begin_half(struct columns *out, const char *name, const char *joint)
{
	if (out->style == ROWS_JSON)
		columns_begin(out, name, 0);
	else
		columns_put(out, joint);
}

static void print_row(struct columns *out, const struct row *row)
{
	const struct probe *probe = &row->item->probe;
	bool is_json = out->style == ROWS_JSON;

	columns_string(out, "group", probe->group);
	begin_half(out, "event", "/");
	columns_put_name(out, probe->event);
	columns_string(out, "type", probe->is_return ? "r" : "p");
	columns_string(out, "state", row->is_enabled ? "on" : "off");
	if (!is_json)
		columns_string(out, "hits", row->hits);
	else if (*row->hits == '?')
		columns_nothing(out, "hits", 0);
	else
		columns_number(out, "hits", strtoull(row->hits, NULL, 10), 0, 0);
	columns_string(out, "path", probe->location.path);
	begin_half(out, "offset", ":");
	columns_put_hex(out, probe->location.offset);
	if (is_json && !row->function)
		columns_nothing(out, "function", 0);
	else
		columns_string(out, "function", row->function ? row->function : "?");
	if (row->is_overwritten && !row->function)
		columns_put(out, is_json ? ",\"overwritten\":true" : " (overwritten)");
	print_columns(out);
}

int command_list_installed(const struct query *query)
{
	static struct table table;
	static struct columns out;

	out.style = query->format == FORMAT_JSON ? ROWS_JSON : ROWS_TABBED;

	/* Only a writer can ask the kernel whether a file was replaced. */
	if (tracefs_open(&table.tracefs, true)) {
		tracefs_close(&table.tracefs);
		must(tracefs_open(&table.tracefs, false));
	}
	read_rows(&table, query->group);
	busy_each_place(&table.tracefs, mark_enabled, &table);
	rows_examine(table.sorted, table.count, &table.tracefs, query->demangles);
	for (size_t i = 0; i < table.count; i++)
		print_row(&out, &table.rows[i]);
	return EXIT_DONE;
}
