/* libFuzzer target: the text of uprobe_events. */
#include <stdlib.h>

#include "kernel/installed.h"
#include "plan/eventname.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct fetch fetch = { .name = "arg1", .base = FETCH_RETVAL };
	struct installed installed;

	installed_parse(&installed, strndup((const char *)data, size));
	for (size_t i = 0; i < installed.count; i++) {
		const struct installed_probe *item = &installed.items[i];
		const struct probe *probe = &item->probe;
		size_t first = installed_first_at(&installed, probe->location.offset);
		AUTOFREE char *removal = line_removing(probe, false);

		if (strchr(probe->group, ' ') || strchr(probe->event, ' ') ||
		    strchr(probe->location.path, ' ') || !strstr(removal, ":0x") ||
		    item->newest_at_offset < item || item->first_in_event > item ||
		    (item->next_in_event && item->next_in_event <= item) ||
		    strcmp(item->first_in_event->probe.event, probe->event) != 0 ||
		    installed.by_offset[first]->probe.location.offset != probe->location.offset)
			abort();
		event_name_number(probe->event);
		line_spells_fetches(item->fetch_text, &(struct fetch_list){ &fetch, 1 });
	}
	installed_free(&installed);
	return 0;
}
