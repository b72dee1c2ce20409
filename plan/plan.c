#include "plan/plan.h"

#include <stdlib.h>

void plan_free(struct plan *plan)
{
	plan_files_close(plan->files, plan->file_count);
	points_free(&plan->points);
	plan_values_free(&plan->values);
	free(plan->sites);
	free(plan->events);
	free(plan->call_sites);
	for (size_t i = 0; i < plan->probed_count; i++)
		free(plan->probed[i].path);
	free(plan->probed);
	for (size_t i = 0; i < plan->fetch_list_count; i++) {
		free(plan->fetch_lists[i]->items);
		free(plan->fetch_lists[i]);
	}
	free(plan->fetch_lists);
	for (size_t i = 0; i < plan->copy_count; i++)
		free(plan->copies[i]);
	free(plan->copies);
	callees_free(&plan->callees);
	exits_free(&plan->exits);
	pool_free(&plan->strings);
}

const char *plan_keep(struct plan *plan, char *text)
{
	return pool_take(&plan->strings, text);
}

struct fetch_list *plan_keep_fetches(struct plan *plan, struct fetch_list list)
{
	struct fetch_list *kept = xcalloc(1, sizeof(*kept));

	*kept = list;
	plan->fetch_lists =
		grow(plan->fetch_lists, plan->fetch_list_count, sizeof(struct fetch_list *));
	plan->fetch_lists[plan->fetch_list_count++] = kept;
	return kept;
}

const void *plan_keep_copy(struct plan *plan, const void *object, size_t size)
{
	void **kept = array_add(&plan->copies, &plan->copy_count, sizeof(void *));

	return *kept = memcpy(xcalloc(1, size), object, size);
}

struct probe site_probe(const struct site *site, const char *group, const char *event)
{
	return (struct probe){ .is_uretprobe = site->is_uretprobe,
			       .group = group,
			       .event = event,
			       .location = site->location,
			       .fetches = site->fetches };
}
