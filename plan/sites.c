#include "plan/sites.h"

#include "plan/tailcall.h"
#include "support/report.h"

static const struct fetch_list *fetches_at_tail(const struct site_builder *builder)
{
	const struct fetch_list *on_return = builder->plan->on_return;
	struct fetch_list *list = site_builder_shared_list(builder, LIST_TAIL, 0);

	if (list->count)
		return list;
	for (size_t i = 0; i < on_return->count; i++)
		if (on_return->items[i].base != FETCH_RETVAL)
			fetch_list_add(list, &on_return->items[i]);
	return list;
}

static void add_entry(const struct site_builder *builder, const struct point *point)
{
	uint64_t offset = point->label->offset + point_entry_address(point) - point->label->address;

	site_builder_add(builder, point, ROLE_ENTRY, point->fn_cfg, offset)->fetches =
		point->on_entry ? point->on_entry
				: &builder->plan->arguments[point->convention].on_entry;
}

/* Takes those that can share an event with these fetches off the list. */
static void add_insn_sites(const struct site_builder *builder, const struct point *point,
			   struct point_insn_site **list, const struct fetch_list *fetches)
{
	const struct plan *plan = builder->plan;

	for (struct point_insn_site *member; (member = *list);) {
		const struct insn_site *insn_site = member->insn_site;
		if (!fetch_lists_are_alike(member->fetches, fetches)) {
			list = &member->next;
			continue;
		}
		*list = member->next;

		const struct site *last =
			plan->site_count ? &plan->sites[plan->site_count - 1] : NULL;

		/* Copies may start together, but the kernel refuses a line that it has. */
		if (last && last->point == point && last->fetches == member->fetches &&
		    last->location.offset == insn_site->function.offset &&
		    (insn_site->kind != INSN_SITE_INLINED || !builder->request->is_run))
			continue;

		struct site *site = site_builder_add(builder, point, ROLE_ENTRY, NULL,
						     insn_site->function.offset);

		site->location.semaphore = insn_site->semaphore;
		site->fetches = member->fetches;
		site->insn_site = insn_site;
	}
}

static void add_return_probe(const struct site_builder *builder, const struct point *point)
{
	struct site *site =
		site_builder_add(builder, point, ROLE_RETURN, NULL, point->label->offset);

	site->fetches = builder->plan->on_return;
	site->is_return = true;
}

static void add_own_exits(struct site_builder *builder, const struct point *point,
			  enum site_role role)
{
	const struct function_cfg *fn_cfg = point->fn_cfg;

	for (size_t i = 0; i < fn_cfg->own_count; i++) {
		struct function_cfg *chunk = fn_cfg->chunks[i];

		for (size_t k = 0; k < chunk->exit_count; k++) {
			const struct exit *exit = &chunk->exits[k];

			if (function_cfg_leaves_at(fn_cfg, chunk, exit) &&
			    (exit->kind == EXIT_RETURN) == (role == ROLE_RETURN))
				site_builder_add(builder, point, role, chunk, exit->offset)
					->fetches =
					role == ROLE_RETURN
						? site_builder_fetches_at_return(builder, chunk)
						: fetches_at_tail(builder);
		}
	}
}

const char *sites_make(struct plan *plan, const struct plan_request *request)
{
	struct site_builder builder = { .plan = plan,
					.request = request,
					.longest_fetches = plan->longest_fetches };
	const char *err = site_builder_measure_fetches(&builder);

	if (err)
		return err;
	for (size_t i = 0; i < plan->points.count; i++) {
		struct point *point = &plan->points.items[i];
		struct point_insn_site *waiting = request->wants_entry ? point->insn_sites : NULL;

		point->number = (uint32_t)i;
		point->spec = request->spec;
		point->on_return = plan->on_return;
		/* A run must see the entry to know whose return it sees. */
		if (point->kind != POINT_INSN_SITES && (request->wants_entry || request->is_run)) {
			add_entry(&builder, point);
			add_insn_sites(&builder, point, &waiting, point->on_entry);
		}
		if (point->has_uretprobe) {
			add_return_probe(&builder, point);
		} else if (point->fn_cfg && request->wants_return && !request->is_run) {
			add_own_exits(&builder, point, ROLE_RETURN);
			add_own_exits(&builder, point, ROLE_TAIL_CALL);
		}
		while (waiting)
			add_insn_sites(&builder, point, &waiting, waiting->fetches);
	}
	if (request->is_run)
		tailcall_add_sites(&builder);
	if (builder.has_stack_result && request->shows_values)
		report_warning(
			"%s: where Go returns on the stack, retval is the last word of the results",
			request->name);
	return NULL;
}
