#include "sinks/probe_share.h"

#include <inttypes.h>
#include <stdlib.h>

#include "output/shorten.h"
#include "support/report.h"
#include "support/search.h"

enum { NOTABLE_PART = 10 };

/* The sums over one function's notable rows. */
struct burden {
	const struct strview *label;
	uint64_t time, probe_time;
};

/* The age of a leak is beside the point. */
unsigned probe_share_needs(const struct query *query)
{
	return report_level == REPORT_QUIET || query->finds_leaks ? 0 : NEEDS_CLOCKS;
}

void probe_share_add(struct probe_share *share, const struct strview *label, uint64_t time,
		     uint64_t probe_time)
{
	if (probe_time <= time / NOTABLE_PART)
		return;

	struct burden *burden = number_table_get(&share->by_label, (uintptr_t)label, 0);

	if (!burden) {
		burden = xcalloc(1, sizeof(*burden));
		number_table_set(&share->by_label, (uintptr_t)label, 0, burden);
	}
	*burden = (struct burden){ label, burden->time + time, burden->probe_time + probe_time };
	share->row_count++;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct burden *a = left, *b = right;

	return compare_numbers(b->probe_time, a->probe_time);
}

void probe_share_warn(const struct probe_share *share)
{
	if (!share->row_count)
		return;

	struct burden *burdens = xcalloc(share->by_label.count, sizeof(*burdens));
	struct name_list list = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < share->by_label.capacity; i++)
		if (share->by_label.slots[i].item)
			burdens[count++] = *(struct burden *)share->by_label.slots[i].item;
	qsort(burdens, count, sizeof(*burdens), heaviest_first);
	for (size_t i = 0; i < count; i++) {
		AUTOFREE char *name = shorten_name(*burdens[i].label, LISTED_NAME_ROOM);

		name_list_add(&list, "%s (%.0f%%)", name,
			      100.0 * (double)burdens[i].probe_time / (double)burdens[i].time);
	}
	free(burdens);

	AUTOFREE char *names = name_list_take(&list);

	report_warning("the probes themselves took over a tenth of the time in %" PRIu64
		       " row%s, by an estimate: %s",
		       share->row_count, plural(share->row_count), names);
}

void probe_share_free(struct probe_share *share)
{
	number_table_free_items(&share->by_label);
}
