/* libFuzzer target: the text of uprobe_events. */
#include <stdlib.h>

#include "kernel/installed.h"
#include "plan/eventname.h"
#include "plan/fetch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct listing listing;

	listing_parse(&listing, strndup((const char *)data, size));
	for (size_t i = 0; i < listing.count; i++) {
		const struct installed *probe = &listing.items[i];

		if (strchr(probe->group, ' ') || strchr(probe->event, ' ') ||
		    strchr(probe->path, ' ') || *probe->place != ':' ||
		    probe->newest_at_offset < probe ||
		    listing.by_offset[listing_first_at(&listing, probe->offset)]->offset !=
			    probe->offset)
			abort();
		event_name_number(probe->event);
		fetch_lists_equal(probe->arguments, listing.items[0].arguments);
	}
	listing_free(&listing);
	return 0;
}
