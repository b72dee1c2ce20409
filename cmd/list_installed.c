#include "cmd/list_installed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "demangle/demangle.h"
#include "find/functions.h"
#include "kernel/identity.h"
#include "support/nametable.h"
#include "support/prefix.h"
#include "support/report.h"

enum { LISTING_ATTEMPTS = 5 };

struct row {
	const struct installed *probe;
	const char *hits;
	char *function; /* NULL if unknown */
	bool is_enabled;
};

struct inventory {
	struct tracefs tracefs;
	struct listing listing;
	char *profile;
	struct row *rows; /* in the listing's order */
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

/* "PATH EVENT HITS", without the group but in the listing's order. False if that has changed. */
static bool read_hits(struct inventory *inventory)
{
	char *rest = inventory->profile = tracefs_read(&inventory->tracefs, "uprobe_profile");

	for (size_t i = 0; i < inventory->listing.count; i++) {
		const struct installed *probe = &inventory->listing.items[i];

		if (strcmp(next_word(&rest), probe->path) != 0 ||
		    strcmp(next_word(&rest), probe->event) != 0)
			return false;
		inventory->rows[i].hits = next_word(&rest);
	}
	return true;
}

static void free_rows(struct inventory *inventory)
{
	free(inventory->rows);
	free(inventory->profile);
	listing_free(&inventory->listing);
}

static void read_rows(struct inventory *inventory, const char *group)
{
	bool has_hits = false;

	for (int attempt = 0; attempt < LISTING_ATTEMPTS && !has_hits; attempt++) {
		const char *problem;

		free_rows(inventory);
		problem = listing_read(&inventory->listing, &inventory->tracefs);
		if (problem)
			die("%s", problem);
		inventory->rows = allocate(inventory->listing.count, sizeof(struct row));
		has_hits = read_hits(inventory);
	}
	inventory->sorted = allocate(inventory->listing.count, sizeof(struct row *));
	for (size_t i = 0; i < inventory->listing.count; i++) {
		const struct installed *probe = &inventory->listing.items[i];
		struct row *row = &inventory->rows[inventory->count];

		if (group && strcmp(probe->group, group) != 0)
			continue;
		*row = (struct row){ .probe = probe,
				     .hits = has_hits ? inventory->rows[i].hits : "?" };
		inventory->sorted[inventory->count++] = row;
	}
}

/* Takes over the text of a set_event file: a GROUP:EVENT line for each enabled event. */
static void mark_enabled(const struct inventory *inventory, char *text)
{
	char name[TRACEFS_MAX_NAME + TRACEFS_MAX_NAME + sizeof(":")];
	struct name_table enabled = { 0 };

	for (char *rest = text; rest;)
		name_table_add(&enabled, strsep(&rest, "\n"));
	for (struct row *row = inventory->rows; row < inventory->rows + inventory->count; row++) {
		snprintf(name, sizeof(name), "%s:%s", row->probe->group, row->probe->event);
		row->is_enabled |= name_table_find(&enabled, name) != NULL;
	}
	name_table_free(&enabled);
	free(text);
}

static void find_enabled(const struct inventory *inventory)
{
	const struct tracefs *tracefs = &inventory->tracefs;
	char *instances = tracefs_list(tracefs, "instances"), *rest = instances;

	mark_enabled(inventory, tracefs_read(tracefs, "set_event"));
	for (const char *name; *(name = strsep(&rest, "/"));)
		mark_enabled(inventory, tracefs_read(tracefs, "instances/%s/set_event", name));
	free(instances);
}

/* Among the nearest names at or before `offset`, the best known one that reaches it. */
static const struct function *function_around(const struct function_set *set, uint64_t offset)
{
	const struct function *best = NULL;
	size_t end = functions_first_at(set, offset + 1);

	for (size_t i = end; i-- && set->items[i].offset == set->items[end - 1].offset;) {
		const struct function *function = &set->items[i];

		if ((function->offset == offset || offset - function->offset < function->size) &&
		    (!best || !function_is_better_known(best, function)))
			best = function;
	}
	return best;
}

static char *describe(const struct function *function, uint64_t offset, bool demangle_names)
{
	static struct demangled demangled;
	const char *name = function->name;

	if (demangle_names && demangle(function->symbol, DEMANGLE_FULL, &demangled) == DEMANGLE_OK)
		name = demangled.text;
	offset -= function->offset;
	return offset ? format_text("%s+0x%" PRIx64, name, offset) : format_text("%s", name);
}

/* Such a path meant something to its writer alone. */
static bool is_private(const char *path)
{
	static const char folders[][sizeof("/proc/thread-self/")] = { "/proc/self/",
								      "/proc/thread-self/",
								      "/dev/fd/" };

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (has_prefix(path, folders[i]))
			return true;
	return path[0] != '/';
}

/* The rows share one path, and come oldest first. */
static void name_functions(const struct tracefs *tracefs, struct row *const *rows, size_t count,
			   bool demangle_names)
{
	const char *path = rows[0]->probe->path;
	struct function_set set = { 0 };
	struct target target;

	if (is_private(path))
		return;
	if (!target_open(&target, path, 0, NULL) && !functions_matching(&set, &target, NULL, false))
		for (size_t i = 0; i < count; i++) {
			const struct installed *probe = rows[i]->probe;
			const struct function *function = function_around(&set, probe->offset);

			if (function && installed_is_on(probe, &target.file, tracefs))
				rows[i]->function =
					describe(function, probe->offset, demangle_names);
		}
	functions_free(&set);
	target_close(&target);
}

static int by_path_then_age(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	int order = strcmp(a->probe->path, b->probe->path);

	return order ? order : (a > b) - (a < b);
}

static void find_functions(const struct inventory *inventory, bool demangle_names)
{
	struct row **sorted = inventory->sorted;

	qsort(sorted, inventory->count, sizeof(struct row *), by_path_then_age);
	for (size_t first = 0, end = 0; first < inventory->count; first = end) {
		while (end < inventory->count &&
		       strcmp(sorted[end]->probe->path, sorted[first]->probe->path) == 0)
			end++;
		name_functions(&inventory->tracefs, sorted + first, end - first, demangle_names);
	}
}

static void print_text(const char *text, char separator)
{
	print_escaped(stdout, text, strlen(text));
	putchar(separator);
}

static void print_row(const struct row *row)
{
	const struct installed *probe = row->probe;

	print_text(probe->group, '/');
	print_text(probe->event, '\t');
	printf("%c\t%s\t", probe->is_return ? 'r' : 'p', row->is_enabled ? "on" : "off");
	print_text(row->hits, '\t');
	print_text(probe->path, ':');
	printf("0x%" PRIx64 "\t", probe->offset);
	print_text(row->function ? row->function : "?", '\n');
}

int inventory_print(const char *group, bool demangle_names)
{
	struct inventory inventory = { 0 };

	/* Only a writer can ask the kernel whether a file was replaced. */
	if (tracefs_open(&inventory.tracefs, true)) {
		const char *problem;

		tracefs_close(&inventory.tracefs);
		problem = tracefs_open(&inventory.tracefs, false);
		if (problem)
			die("%s", problem);
	}
	read_rows(&inventory, group);
	find_enabled(&inventory);
	find_functions(&inventory, demangle_names);
	for (size_t i = 0; i < inventory.count; i++) {
		print_row(&inventory.rows[i]);
		free(inventory.rows[i].function);
	}
	free(inventory.sorted);
	free_rows(&inventory);
	tracefs_close(&inventory.tracefs);
	return EXIT_DONE;
}
