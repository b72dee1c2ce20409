#include "kernel/installed.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/memory.h"
#include "support/report.h"
#include "support/search.h"

/* {p|r}:[GROUP/]EVENT PATH:0xOFFSET[(0xSEMAPHORE)] [FETCH...] */
static void parse_line(struct installed *installed, char *line)
{
	if ((line[0] != 'p' && line[0] != 'r') || line[1] != ':')
		return;

	char *rest = line + 2, *event = strsep(&rest, " "), *path = strsep(&rest, " ");
	char *colon = path ? strrchr(path, ':') : NULL, *end;

	if (!colon || !*event || colon == path)
		return;

	struct installed_probe *item =
		array_add(&installed->items, &installed->count, sizeof(*item));
	struct probe *probe = &item->probe;

	item->fetch_text = rest ? rest : "";
	probe->is_uretprobe = line[0] == 'r';
	probe->group = strchr(event, '/') ? strsep(&event, "/") : TRACEFS_DEFAULT_GROUP;
	probe->event = event;
	probe->location.path = path;
	probe->location.offset = strtoull(colon + 1, &end, 16);
	*colon = '\0';
	if ((size_t)(end - colon) > strlen(":0x"))
		probe->offset_digits = (unsigned)(end - colon - (int)strlen(":0x"));
	if (*end == '(')
		probe->location.semaphore = strtoull(end + 1, NULL, 16);
}

static int compare_events(const struct installed_probe *a, const struct installed_probe *b)
{
	int order = strcmp(a->probe.event, b->probe.event);

	return order ? order : strcmp(a->probe.group, b->probe.group);
}

static int by_event_then_age(const void *left, const void *right)
{
	const struct installed_probe *a = *(struct installed_probe *const *)left;
	const struct installed_probe *b = *(struct installed_probe *const *)right;
	int order = compare_events(a, b);

	return order ? order : (a > b) - (a < b);
}

static void link_events(struct installed_probe **sorted, size_t count)
{
	qsort(sorted, count, sizeof(struct installed_probe *), by_event_then_age);
	for (size_t i = 0; i < count; i++) {
		struct installed_probe *item = sorted[i];

		item->first_in_event = item;
		if (i && compare_events(sorted[i - 1], item) == 0) {
			item->first_in_event = sorted[i - 1]->first_in_event;
			sorted[i - 1]->next_in_event = item;
		}
	}
}

static uint64_t offset_at(const void *sorted, size_t index)
{
	return ((struct installed_probe *const *)sorted)[index]->probe.location.offset;
}

static int by_offset_then_age(const void *left, const void *right)
{
	const struct installed_probe *a = *(struct installed_probe *const *)left;
	const struct installed_probe *b = *(struct installed_probe *const *)right;
	int order = compare_numbers(a->probe.location.offset, b->probe.location.offset);

	return order ? order : (a > b) - (a < b);
}

static void link_offsets(struct installed_probe **sorted, size_t count)
{
	qsort(sorted, count, sizeof(struct installed_probe *), by_offset_then_age);
	for (size_t first = 0, end = 0; first < count;) {
		const struct location *location = &sorted[first]->probe.location;
		bool has_one_path = true;
		size_t start = first;

		for (; end < count && offset_at(sorted, end) == location->offset; end++)
			has_one_path &=
				strcmp(sorted[end]->probe.location.path, location->path) == 0;
		for (; first < end; first++) {
			sorted[first]->newest_at_offset = sorted[end - 1];
			sorted[first]->is_alone_at_offset = end - start == 1;
			sorted[first]->offset_has_one_path = has_one_path;
		}
	}
}

void installed_parse(struct installed *installed, char *text)
{
	*installed = (struct installed){ .text = text };
	for (char *line; (line = strsep(&text, "\n"));)
		parse_line(installed, line);
	installed->by_offset = xcalloc(installed->count, sizeof(struct installed_probe *));
	for (size_t i = 0; i < installed->count; i++)
		installed->by_offset[i] = &installed->items[i];
	link_events(installed->by_offset, installed->count);
	link_offsets(installed->by_offset, installed->count);
}

const char *installed_read(struct installed *installed, const struct tracefs *tracefs)
{
	char *text = tracefs_read(tracefs, "uprobe_events");

	const char *err = text ? NULL
			       : failure("%s/uprobe_events: cannot be read: %s", tracefs->path,
					 strerror(errno));

	installed_parse(installed, text);
	return err;
}

void installed_free(struct installed *installed)
{
	free(installed->items);
	free(installed->by_offset);
	free(installed->text);
	*installed = (struct installed){ 0 };
}

size_t installed_first_at(const struct installed *installed, uint64_t offset)
{
	return search_first(installed->by_offset, installed->count, offset, offset_at);
}
