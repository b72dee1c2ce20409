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
	for (size_t i = 0; i < plan->formula_count; i++)
		free(plan->formulas[i]);
	free(plan->formulas);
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

const struct formula *plan_keep_formula(struct plan *plan, const struct formula *formula)
{
	struct formula **kept = array_add(&plan->formulas, &plan->formula_count, sizeof(void *));

	*kept = xcalloc(1, sizeof(**kept));
	**kept = *formula;
	return *kept;
}

struct probe site_probe(const struct site *site, const char *group, const char *event)
{
	return (struct probe){ .is_uretprobe = site->is_uretprobe,
			       .group = group,
			       .event = event,
			       .location = site->location,
			       .fetches = site->fetches };
}
