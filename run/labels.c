#include "run/labels.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/memory.h"
#include "support/report.h"
#include "support/scratch.h"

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
	struct label *labels = xcalloc(plan->points.count, sizeof(*labels));

	for (size_t i = 0; i < plan->points.count; i++) {
		const struct function *function = plan->points.items[i].label;
		const char *tag = plan->points.items[i].target->tag;

		labels[i].point = i;
		if (tag)
			labels[i].text = xstrdup(tag);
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
	size_t count = plan->points.count;
	/* Most calls nest no deeper than this leaves room for. */
	size_t indent = hits->indents && hits->prints && count > 1 ? USUAL_INDENT : 0;
	bool is_like_previous = false;

	hits->tallies = xcalloc(count, sizeof(*hits->tallies));
	hits->tally_count = count;
	hits->name_width = strlen("FUNCTION");
	for (struct label *label = labels; label < labels + count; label++) {
		bool is_like_next = label + 1 < labels + count && !compare_labels(label, label + 1);

		if (is_like_previous || is_like_next)
			text_extend(&label->text, "@0x",
				    scratch_text("%" PRIx64,
						 plan->points.items[label->point].label->offset));
		is_like_previous = is_like_next;

		size_t length = strlen(label->text);

		hits->tallies[label->point].name =
			(struct span){ .bytes = (unsigned char *)label->text, .size = length };
		length += indent;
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
