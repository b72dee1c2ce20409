#include "plan/sites.h"

#include "plan/callee_sites.h"
#include "plan/tailcall.h"
#include "support/report.h"

static const struct fetch_list *fetches_at_tail(struct site_builder *builder,
						const struct fetch_list *on_return)
{
	struct fetch_list *list = site_builder_shared_list(builder, LIST_TAIL, on_return, 0);

	if (list->count)
		return list;
	for (size_t i = 0; i < on_return->count; i++)
		if (on_return->items[i].base != FETCH_RETVAL && !on_return->items[i].is_result)
			fetch_list_add(list, &on_return->items[i]);
	return list;
}

/* Each side has values of its own, so the lists of twins have none in common. */
static const struct fetch_list *fetches_at_entry(struct plan *plan, const struct point *point)
{
	if (!point->twin)
		return point->on_entry;

	struct fetch_list *all = plan_keep_fetches(plan, (struct fetch_list){ 0 });

	for (; point; point = point->twin)
		for (size_t i = 0; i < point->on_entry->count; i++)
			fetch_list_add(all, &point->on_entry->items[i]);
	return all;
}

static void add_entry(struct site_builder *builder, const struct point *point)
{
	uint64_t offset = point->label->offset + point_entry_address(point) - point->label->address;

	site_builder_add(builder, point, ROLE_ENTRY, point->fn_cfg, offset)->fetches =
		fetches_at_entry(builder->plan, point);
}

/* Adds the instruction sites that can share an event with these fetches, and unlinks them. */
static void add_insn_sites(struct site_builder *builder, const struct point *point,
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

		/*
		 * Inlined copies may start at one instruction, but the kernel refuses a line that
		 * it has.
		 */
		if (last && last->point == point && last->fetches == member->fetches &&
		    last->location.offset == insn_site->function.offset &&
		    (insn_site->kind != INSN_SITE_INLINED || !query_is_run(plan->query)))
			continue;

		struct site *site = site_builder_add(builder, point, ROLE_ENTRY, NULL,
						     insn_site->function.offset);

		/* A process that starts with a hidden semaphore set keeps the breakpoint. */
		if (!insn_site->is_semaphore_hidden || !plan->query->command)
			site->location.semaphore = insn_site->semaphore;
		site->fetches = member->fetches;
		site->insn_site = insn_site;
	}
}

static void add_return_probe(struct site_builder *builder, const struct point *point)
{
	struct site *site =
		site_builder_add(builder, point, ROLE_RETURN, NULL, point->label->offset);

	site->fetches = point->on_return;
	site->is_uretprobe = true;
}

static void add_own_exits(struct site_builder *builder, const struct point *point,
			  enum site_role role)
{
	const struct function_cfg *fn_cfg = point->fn_cfg;

	for (size_t i = 0; i < fn_cfg->own_count; i++) {
		struct function_cfg *chunk = fn_cfg->chunks[i];

		for (size_t k = 0; k < chunk->exit_count; k++) {
			const struct exit *exit = &chunk->exits[k];

			if (!function_cfg_leaves_at(fn_cfg, chunk, exit) ||
			    (exit->kind == EXIT_RETURN) != (role == ROLE_RETURN))
				continue;
			if (role == ROLE_RETURN)
				site_builder_add_return(builder, point, chunk, exit->offset,
							point->on_return);
			else
				site_builder_add(builder, point, role, chunk, exit->offset)
					->fetches = fetches_at_tail(builder, point->on_return);
		}
	}
}

static void add_point(struct site_builder *builder, const struct point *point)
{
	bool is_run = query_is_run(builder->plan->query);
	struct point_insn_site *waiting = point->spec->entry ? point->insn_sites : NULL;

	/* A run must see the entry to know whose return it sees. */
	if (point->kind != POINT_INSN_SITES && (point->spec->entry || is_run)) {
		if (!point->is_later_twin)
			add_entry(builder, point);
		add_insn_sites(builder, point, &waiting, point->on_entry);
	}
	if (point->has_uretprobe) {
		add_return_probe(builder, point);
	} else if (point->fn_cfg && point->spec->exit && !is_run) {
		add_own_exits(builder, point, ROLE_RETURN);
		add_own_exits(builder, point, ROLE_TAIL_CALL);
	}
	while (waiting)
		add_insn_sites(builder, point, &waiting, waiting->fetches);
}

const char *sites_make(struct plan *plan)
{
	struct site_builder builder;
	const char *err = site_builder_open(&builder, plan);

	for (size_t i = 0; !err && i < plan->points.count; i++)
		add_point(&builder, &plan->points.items[i]);
	if (!err && query_is_run(plan->query))
		err = tailcall_add_sites(&builder);
	if (!err && plan->query->callee_depth)
		err = callee_sites_add(&builder);
	if (!err && builder.with_stack_result && query_uses_values(plan->query))
		report_warning(
			"%s: where Go returns on the stack, retval is the last word of the results",
			builder.with_stack_result->spec->file);
	site_builder_close(&builder);
	return err;
}
