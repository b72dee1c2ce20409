#include "plan/tailcall.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/hazards.h"
#include "support/memory.h"
#include "support/report.h"

/* The sites that one function_cfg has, or is to get. */
struct cfg_needs {
	bool has_entry, has_exits, has_arrival;
	bool is_reached; /* by a tail call */
};

static struct cfg_needs *needs_of(const struct site_builder *builder,
				  const struct function_cfg *fn_cfg)
{
	return &builder->cfg_needs[fn_cfg->index];
}

/* A body whose exits get sites, and the first point that needs them. */
struct needed_cfg {
	struct function_cfg *fn_cfg;
	const struct point *point;
	bool is_own;
};

/* One value: what decides the jump, if anything does. */
static const struct fetch_list *fetches_at_pass(const struct site_builder *builder,
						const struct exit *exit)
{
	const char *name = exit && exit->is_conditional ? exit->condition.register_name : "";
	uint64_t variant = 0;

	memcpy(&variant, name, strlen(name));

	struct fetch_list *list = site_builder_shared_list(builder, LIST_TAIL_CALL, variant);

	if (!list->count)
		fetch_list_add_own(list,
				   plan_keep(builder->plan,
					     xasprintf(*name ? "test=%%%s" : "test=\\0", name)));
	return list;
}

static void need_chunks(struct site_builder *builder, const struct function_cfg *fn_cfg,
			const struct point *point, bool is_own)
{
	for (size_t i = 0; i < (is_own ? fn_cfg->own_count : fn_cfg->chunk_count); i++) {
		if (needs_of(builder, fn_cfg->chunks[i])->has_exits)
			continue;
		needs_of(builder, fn_cfg->chunks[i])->has_exits = true;

		struct needed_cfg *need =
			array_add(&builder->needs, &builder->need_count, sizeof(*need));

		*need = (struct needed_cfg){ fn_cfg->chunks[i], point, is_own };
	}
}

/* Or a direct call of the destination could pass for one that was handed to it, and then threw. */
static void need_arrival(const struct site_builder *builder, const struct function_cfg *fn_cfg)
{
	if (!needs_of(builder, fn_cfg)->has_entry && fn_cfg->entry_offset &&
	    !hazard_at(fn_cfg->module->target, fn_cfg->entry_offset))
		needs_of(builder, fn_cfg)->has_arrival = true;
}

static void reach(struct site_builder *builder, struct function_cfg *destination,
		  const struct point *point)
{
	if (needs_of(builder, destination)->is_reached)
		return;
	needs_of(builder, destination)->is_reached = true;
	need_chunks(builder, destination, point, false);
	need_arrival(builder, destination);
	for (size_t i = 0; !destination->entry_offset && i < destination->link_count; i++)
		need_arrival(builder, destination->links[i].fn_cfg);
}

static void find_needs(struct site_builder *builder)
{
	const struct points *points = &builder->plan->points;
	const struct point *end = points->items + points->count;

	for (int is_own = true; is_own >= false; is_own--)
		for (const struct point *point = points->items; point < end; point++)
			if (point->fn_cfg && !point->has_uretprobe)
				need_chunks(builder, point->fn_cfg, point, is_own);
	for (size_t i = 0; i < builder->need_count; i++) {
		struct needed_cfg need = builder->needs[i];

		for (size_t k = 0; k < need.fn_cfg->exit_count; k++)
			if (need.fn_cfg->exits[k].kind == EXIT_JUMP)
				reach(builder, need.fn_cfg->exits[k].destination, need.point);
	}
}

static struct site *add_pass(const struct site_builder *builder, const struct point *point,
			     struct function_cfg *fn_cfg, const struct exit *exit)
{
	struct site *site = site_builder_add(builder, point, ROLE_TAIL_CALL, fn_cfg,
					     exit ? exit->offset : fn_cfg->entry_offset);

	site->exit = exit;
	site->fetches = fetches_at_pass(builder, exit);
	return site;
}

static void add_needed(struct site_builder *builder, const struct needed_cfg *need)
{
	struct function_cfg *fn_cfg = need->fn_cfg;
	bool lacks_arrival = needs_of(builder, fn_cfg)->has_arrival;

	for (size_t i = 0; i < fn_cfg->exit_count; i++) {
		const struct exit *exit = &fn_cfg->exits[i];
		struct site *site;

		if (exit->kind == EXIT_RETURN) {
			site = site_builder_add(builder, need->point, ROLE_RETURN, fn_cfg,
						exit->offset);
			site->fetches = site_builder_fetches_at_return(builder, fn_cfg);
			site->is_own = need->is_own;
		} else if (exit->kind != EXIT_SHARING) {
			/* Two records of one event at one place would come in no known order. */
			site = add_pass(builder, need->point, fn_cfg, exit);
			if (exit->offset == fn_cfg->entry_offset) {
				site->is_arrival = lacks_arrival;
				lacks_arrival = false;
			}
		}
	}
	if (lacks_arrival)
		add_pass(builder, need->point, fn_cfg, NULL)->is_arrival = true;
}

/* For a point whose exits have no sites: or each round would count as a call. */
static void add_loops(const struct site_builder *builder, const struct point *point)
{
	for (size_t i = 0; i < point->fn_cfg->own_count; i++) {
		struct function_cfg *chunk = point->fn_cfg->chunks[i];

		for (size_t k = 0; k < chunk->exit_count && !needs_of(builder, chunk)->has_exits;
		     k++)
			if (function_cfg_loops_at(point->fn_cfg, chunk, &chunk->exits[k]))
				add_pass(builder, point, chunk, &chunk->exits[k]);
	}
}

static void add_call_sites(struct site_builder *builder, const struct point *point)
{
	for (size_t i = 0; i < point->call_site_count; i++) {
		const struct call_site *call = &point->call_sites[i];
		struct site *site = site_builder_add_in(
			builder, point, call->is_bypass ? ROLE_TAIL_CALL : ROLE_RETURN,
			call->target, call->offset);

		site->call_site = call;
		site->fetches = call->is_bypass
					? fetches_at_pass(builder, NULL)
					: site_builder_fetches_after_call(builder, call->target);
	}
}

static void add_move(uint64_t address, void *context)
{
	const struct site_builder *builder = context;
	uint64_t offset;

	if (elf_code_offset(&builder->go_point->target->elf, address, &offset))
		site_builder_add(builder, builder->go_point, ROLE_STACK_COPY, NULL, offset);
}

/* Older Go keeps no goroutine in a register, so calls are followed to their new stack instead. */
static void add_moves(struct site_builder *builder)
{
	static const char *const names[STACK_COPY_FIELDS] = {
		[STACK_COPY_TO] = "to",
		[STACK_COPY_FROM] = "from",
		[STACK_COPY_SIZE] = "size",
	};
	const struct target *target = builder->go_point->target;
	const struct abi *abi = abi_of(&target->elf);
	size_t before = builder->plan->site_count;
	enum convention convention = gocode_each_move(target, add_move, builder);
	struct argument_places places = abi_argument_places(abi, convention);
	struct fetch_list *list = site_builder_shared_list(builder, LIST_STACK_COPY, convention);

	if (!places.registers || builder->plan->site_count == before) {
		builder->plan->site_count = before;
		report_warning("%s: its Go runtime is not known, so a call gets no return if its "
			       "stack moves",
			       target->name);
		return;
	}
	for (size_t i = before; i < builder->plan->site_count; i++)
		builder->plan->sites[i].fetches = list;
	for (unsigned i = (unsigned)list->count; i < STACK_COPY_FIELDS; i++) {
		struct strview name = strview_next_word(&places.registers);
		/* The call has yet to push its return address. */
		unsigned offset =
			places.stack_start - target->arch->least_popped + i * abi->word_size;
		char *text =
			name.length ? xasprintf("%s=%%%.*s", names[i], (int)name.length, name.start)
				    : xasprintf("%s=+%u(%%%s):x%u", names[i], offset,
						abi->stack_pointer, 8U * abi->word_size);

		fetch_list_add_own(list, plan_keep(builder->plan, text));
	}
}

static const struct point *go_point_in(const struct site_builder *builder,
				       const struct target *target)
{
	for (size_t i = 0; target->go.is_go && target->arch->decoder && i < builder->need_count;
	     i++)
		if (builder->needs[i].point->target == target &&
		    builder->needs[i].point->convention != CONVENTION_C)
			return builder->needs[i].point;
	return NULL;
}

void tailcall_add_sites(struct site_builder *builder)
{
	const struct points *points = &builder->plan->points;

	builder->cfg_needs = xcalloc(builder->plan->exits.count, sizeof(struct cfg_needs));
	for (size_t i = 0; i < points->count; i++)
		if (points->items[i].fn_cfg)
			needs_of(builder, points->items[i].fn_cfg)->has_entry = true;
	if (builder->request->wants_return)
		find_needs(builder);
	for (size_t i = 0; i < builder->need_count; i++)
		add_needed(builder, &builder->needs[i]);
	for (size_t i = 0; i < points->count; i++) {
		if (points->items[i].loops)
			add_loops(builder, &points->items[i]);
		add_call_sites(builder, &points->items[i]);
	}
	for (size_t i = 0; i < builder->plan->file_count; i++)
		if ((builder->go_point = go_point_in(builder, builder->plan->files[i].target)))
			add_moves(builder);
	free(builder->needs);
	free(builder->cfg_needs);
}
