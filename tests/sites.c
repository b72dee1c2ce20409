/* sites FILE REGEXP DISTANCE...: as uprobe -n, but each function gets a site at each distance. */
#include <stdlib.h>

#include "find/select.h"
#include "plan/events.h"
#include "plan/naming.h"
#include "support/report.h"

static void spread(struct plan *plan, char **distances, size_t count)
{
	struct site *sites = allocate(plan->site_count * count, sizeof(struct site));

	for (size_t i = 0; i < plan->site_count * count; i++) {
		sites[i] = plan->sites[i / count];
		sites[i].location.offset += strtoull(distances[i % count], NULL, 0);
	}
	free(plan->sites);
	plan->sites = sites;
	plan->site_count *= count;
}

int main(int argc, char **argv)
{
	static struct target target;
	static struct function_set set;
	static struct tracefs tracefs;
	static struct installed installed;
	static struct plan plan;

	if (argc < 4 || target_open(&target, argv[1], 0, NULL) ||
	    select_functions(&set, &target, &(struct pattern){ .text = argv[2] }, false) ||
	    tracefs_open(&tracefs, false) || installed_read(&installed, &tracefs) ||
	    plan_make(&plan, &target, &set, &(struct plan_request){ .wants_entry = true }))
		return 1;
	spread(&plan, argv + 3, (size_t)argc - 3);
	events_for_each_point(&plan);
	naming_apply(&plan, &(struct naming){ argv[2], "uprobes", &installed, &tracefs });
	for (const struct event *event = plan.events; event < plan.events + plan.event_count;
	     event++)
		printf("%s %u %s\n", event->name, event->site_count,
		       event->is_installed ? "installed" : "new");
	return 0;
}
