#include "watch/labels.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/copy.h"
#include "support/roll.h"

enum { WIDEST_ALIGNED_NAME = 40, USUAL_INDENT = 8 };

struct label {
	char *text;
	size_t point;
};

static int compare_labels(const void *a, const void *b)
{
	return strcmp(((const struct label *)a)->text, ((const struct label *)b)->text);
}

static struct label *sorted_labels(const struct plan *plan)
{
	struct label *labels = allocate(plan->points.count, sizeof(*labels));

	for (size_t i = 0; i < plan->points.count; i++) {
		const struct function *function = plan->points.items[i].label;
		const char *tag = plan->points.items[i].target->tag;

		labels[i].point = i;
		if (tag)
			labels[i].text = copy_text(tag);
		text_extend(&labels[i].text, ":", function->name);
		if (function->version && !function->is_default_version)
			text_extend(&labels[i].text, "@", function->version);
	}
	qsort(labels, plan->points.count, sizeof(*labels), compare_labels);
	return labels;
}

void labels_make(struct hits *hits, const struct plan *plan)
{
	struct label *labels = sorted_labels(plan);
	bool is_like_previous = false;

	hits->tallies = allocate(plan->points.count, sizeof(*hits->tallies));
	hits->tally_count = plan->points.count;
	hits->name_width = strlen("FUNCTION");
	for (size_t i = 0; i < plan->points.count; i++) {
		bool is_like_next =
			i + 1 < plan->points.count && !strcmp(labels[i].text, labels[i + 1].text);
		char *text = labels[i].text;
		size_t length;

		if (is_like_previous || is_like_next) {
			text = format_text("%s@0x%" PRIx64, text,
					   plan->points.items[labels[i].point].label->offset);
			free(labels[i].text);
		}
		is_like_previous = is_like_next;
		length = strlen(text);
		hits->tallies[labels[i].point].name =
			(struct span){ .bytes = (unsigned char *)text, .size = SPAN_SIZE(length) };
		/* Most calls nest no deeper than this leaves room for. */
		length += hits->nests && hits->prints && plan->points.count > 1 ? USUAL_INDENT : 0;
		if (length > hits->name_width && length <= WIDEST_ALIGNED_NAME)
			hits->name_width = length;
	}
	free(labels);
}

void labels_free(struct hits *hits)
{
	for (size_t i = 0; i < hits->tally_count; i++)
		free((void *)hits->tallies[i].name.bytes);
	free(hits->tallies);
}
