#include "kernel/installed.h"

#include <errno.h>
#include <stdlib.h>

#include "support/report.h"
#include "support/search.h"

/*
 * {p|r}:[GROUP/]EVENT PATH:0xOFFSET[(COUNTER)] [ARGUMENT...]
 * The path is moved back a byte, over the space before it, to make room for its NUL.
 */
static bool parse_line(struct installed *probe, char *line)
{
	if ((line[0] != 'p' && line[0] != 'r') || line[1] != ':')
		return false;

	char *rest = line + 2, *name = strsep(&rest, " "), *path = strsep(&rest, " ");
	char *place = path ? strrchr(path, ':') : NULL, *slash = strchr(name, '/'), *after_offset;

	if (!place || !*name || place == path)
		return false;

	size_t path_length = (size_t)(place - path), name_length = strlen(name);

	memmove(name - 1, name, name_length + 1);
	memmove(path - 1, path, path_length);
	path[path_length - 1] = '\0';
	if (slash)
		slash[-1] = '\0';
	*probe = (struct installed){
		.is_return = line[0] == 'r',
		.group = slash ? name - 1 : TRACEFS_DEFAULT_GROUP,
		.event = slash ? slash : name - 1,
		.path = path - 1,
		.offset = strtoull(place + 1, &after_offset, 16),
		.place = place,
		.arguments = rest ? rest : "",
	};
	probe->has_reference_counter = *after_offset == '(';
	return true;
}

static int by_offset_then_age(const void *left, const void *right)
{
	const struct installed *a = *(struct installed *const *)left;
	const struct installed *b = *(struct installed *const *)right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return (a > b) - (a < b);
}

static void index_by_offset(struct listing *listing)
{
	struct installed **sorted = allocate(listing->count, sizeof(struct installed *));

	for (size_t i = 0; i < listing->count; i++)
		sorted[i] = &listing->items[i];
	qsort(sorted, listing->count, sizeof(struct installed *), by_offset_then_age);
	for (size_t first = 0, end = 0; first < listing->count;) {
		bool has_one_path = true;
		size_t start = first;

		for (; end < listing->count && sorted[end]->offset == sorted[first]->offset; end++)
			has_one_path &= strcmp(sorted[end]->path, sorted[first]->path) == 0;
		for (; first < end; first++) {
			sorted[first]->newest_at_offset = sorted[end - 1];
			sorted[first]->is_alone_at_offset = end - start == 1;
			sorted[first]->offset_has_one_path = has_one_path;
		}
	}
	listing->by_offset = sorted;
}

void listing_parse(struct listing *listing, char *text)
{
	struct installed probe;

	*listing = (struct listing){ .text = text };
	for (char *line; (line = strsep(&text, "\n"));) {
		if (!parse_line(&probe, line))
			continue;
		listing->items = grow(listing->items, listing->count, sizeof(probe));
		listing->items[listing->count++] = probe;
	}
	index_by_offset(listing);
}

const char *listing_read(struct listing *listing, const struct tracefs *tracefs)
{
	char *text = tracefs_read(tracefs, "uprobe_events");

	*listing = (struct listing){ 0 };
	if (!text)
		return failure("%s/uprobe_events: cannot be read: %s", tracefs->path,
			       strerror(errno));
	listing_parse(listing, text);
	return NULL;
}

void listing_free(struct listing *listing)
{
	free(listing->items);
	free(listing->by_offset);
	free(listing->text);
	*listing = (struct listing){ 0 };
}

static uint64_t offset_at(const void *listing, size_t index)
{
	return ((const struct listing *)listing)->by_offset[index]->offset;
}

size_t listing_first_at(const struct listing *listing, uint64_t offset)
{
	return search_first(listing, listing->count, offset, offset_at);
}
