#include "run/labels.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/search.h"

struct label {
	char *text;
	size_t point;
	enum probe_side side;
};

/* Only the main side has rows, so a twin on another needs no offset to tell them apart. */
static int compare_labels(const void *left, const void *right)
{
	const struct label *a = left, *b = right;

	return a->side != b->side ? compare_numbers(a->side, b->side) : strcmp(a->text, b->text);
}

static struct label *sorted_labels(const struct points *points)
{
	struct label *labels = xcalloc(points->count, sizeof(*labels));

	for (size_t i = 0; i < points->count; i++) {
		const struct function *function = points->items[i].label;
		const char *tag = points->items[i].target->tag;

		labels[i].point = i;
		labels[i].side = points->items[i].spec->side;
		if (tag)
			labels[i].text = xstrdup(tag);
		text_extend(&labels[i].text, ":", function->name);
		if (function->version && !function->is_default_version)
			text_extend(&labels[i].text, "@", function->version);
	}
	qsort(labels, points->count, sizeof(*labels), compare_labels);
	return labels;
}

struct strview *labels_make(const struct points *points, struct string_pool *pool)
{
	struct label *sorted = sorted_labels(points), *end = sorted + points->count;
	struct strview *labels = xcalloc(points->count, sizeof(*labels));
	bool is_like_previous = false;

	for (struct label *label = sorted; label < end; label++) {
		bool is_like_next = label + 1 < end && !compare_labels(label, label + 1);
		char offset[sizeof("ffffffffffffffff")];

		if (is_like_previous || is_like_next) {
			snprintf(offset, sizeof(offset), "%" PRIx64,
				 points->items[label->point].label->offset);
			text_extend(&label->text, "@0x", offset);
		}
		is_like_previous = is_like_next;
		labels[label->point] = strview_of(pool_take(pool, label->text));
	}
	free(sorted);
	return labels;
}
