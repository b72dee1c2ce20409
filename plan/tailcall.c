#include "plan/tailcall.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/hazards.h"
#include "support/memory.h"
#include "support/report.h"

/* The sites that one function_cfg has, or is to get. */
struct cfg_needs {
	bool has_entry, has_arrival;
	bool is_reached;                    /* by a tail call */
	const struct point *point;          /* the first that needs its exits probed, or NULL */
	bool is_own;                        /* it is that point's own code */
	const struct fetch_list *on_return; /* for all the specs whose calls may end here */
	const struct probe_spec *last_spec; /* of those */
};

struct follower {
	struct site_builder *builder;
	struct cfg_needs *needs;      /* by the index of a function_cfg */
	struct function_cfg **probed; /* those whose exits get sites, in the order of finding */
	size_t probed_count;
	const char *err;
};

static struct cfg_needs *needs_of(const struct follower *follower,
				  const struct function_cfg *fn_cfg)
{
	return &follower->needs[fn_cfg->index];
}

static void append(struct function_cfg ***fn_cfgs, size_t *count, struct function_cfg *fn_cfg)
{
	*(struct function_cfg **)array_add(fn_cfgs, count, sizeof(struct function_cfg *)) = fn_cfg;
}

static bool returns_by_exits(const struct point *point)
{
	return point->fn_cfg && point->spec->exit && !point->has_uretprobe;
}

static void need_chunks(struct follower *follower, const struct function_cfg *fn_cfg,
			const struct point *point, bool is_own)
{
	for (size_t i = 0; i < (is_own ? fn_cfg->own_count : fn_cfg->chunk_count); i++) {
		struct cfg_needs *needs = needs_of(follower, fn_cfg->chunks[i]);

		if (needs->point)
			continue;
		needs->point = point;
		needs->is_own = is_own;
		append(&follower->probed, &follower->probed_count, fn_cfg->chunks[i]);
	}
}

/*
 * The destination of a tail call gets a site at its entry. Without one, a direct call of it could
 * pass for an earlier tail call that ended in an exception.
 */
static void need_arrival(struct follower *follower, const struct function_cfg *fn_cfg)
{
	if (!needs_of(follower, fn_cfg)->has_entry && fn_cfg->entry_offset &&
	    !hazard_at(fn_cfg->module->target, fn_cfg->entry_offset))
		needs_of(follower, fn_cfg)->has_arrival = true;
}

static void reach(struct follower *follower, const struct function_cfg *destination,
		  const struct point *point)
{
	if (needs_of(follower, destination)->is_reached)
		return;
	needs_of(follower, destination)->is_reached = true;
	need_chunks(follower, destination, point, false);
	need_arrival(follower, destination);
	for (size_t i = 0; !destination->entry_offset && i < destination->link_count; i++)
		need_arrival(follower, destination->links[i].fn_cfg);
}

/* The points' own code comes first, so that an exit belongs to its own function if it can. */
static void find_needs(struct follower *follower, const struct points *points)
{
	const struct point *end = points->items + points->count;

	for (const struct point *point = points->items; point < end; point++) {
		if (point->fn_cfg)
			needs_of(follower, point->fn_cfg)->has_entry = true;
		if (returns_by_exits(point))
			need_chunks(follower, point->fn_cfg, point, true);
	}
	for (const struct point *point = points->items; point < end; point++)
		if (returns_by_exits(point))
			need_chunks(follower, point->fn_cfg, point, false);
	for (size_t i = 0; i < follower->probed_count; i++) {
		const struct function_cfg *fn_cfg = follower->probed[i];

		for (size_t k = 0; k < fn_cfg->exit_count; k++)
			if (fn_cfg->exits[k].kind == EXIT_JUMP)
				reach(follower, fn_cfg->exits[k].destination,
				      needs_of(follower, fn_cfg)->point);
	}
}

/* Returns a list with the values of both. The first may be NULL. */
static const struct fetch_list *join(struct follower *follower, const struct fetch_list *first,
				     const struct fetch_list *second)
{
	if (!first)
		return second;

	const struct plan_values *values = &follower->builder->plan->values;
	struct fetch_list *both =
		site_builder_shared_list(follower->builder, LIST_JOINED, first, (uintptr_t)second);

	if (!follower->err && !both->count &&
	    !(follower->err = plan_values_join(values, both, first)))
		follower->err = plan_values_join(values, both, second);
	return both;
}

/* Has every exit that may end a call of the point fetch its values. The points come by spec. */
static void spread_values(struct follower *follower, const struct point *point)
{
	struct function_cfg **pending = NULL;
	size_t count = 0;

	for (append(&pending, &count, point->fn_cfg); count;) {
		const struct function_cfg *fn_cfg = pending[--count];

		for (size_t i = 0; i < fn_cfg->chunk_count; i++) {
			const struct function_cfg *chunk = fn_cfg->chunks[i];
			struct cfg_needs *needs = needs_of(follower, chunk);

			if (needs->last_spec == point->spec)
				continue;
			needs->last_spec = point->spec;
			needs->on_return = join(follower, needs->on_return, point->on_return);
			for (size_t k = 0; k < chunk->exit_count; k++)
				if (chunk->exits[k].kind == EXIT_JUMP)
					append(&pending, &count, chunk->exits[k].destination);
		}
	}
	free(pending);
}

/* A site on a jump has one fetch: the register that decides the jump, if any does. */
static const struct fetch_list *fetches_at_jump(struct site_builder *builder,
						const struct exit *exit)
{
	const char *name = exit && exit->is_conditional ? exit->condition.register_name : "";
	uint64_t variant = 0;

	memcpy(&variant, name, strlen(name));

	struct fetch_list *list = site_builder_shared_list(builder, LIST_TAIL_CALL, NULL, variant);

	if (!list->count)
		fetch_list_add_own(list,
				   plan_keep(builder->plan,
					     xasprintf(*name ? "test=%%%s" : "test=\\0", name)));
	return list;
}

/* Adds a site on the jump; or without one, at the entry where a jump arrives. */
static struct site *add_tail_call(struct site_builder *builder, const struct point *point,
				  struct function_cfg *fn_cfg, const struct exit *exit)
{
	struct site *site = site_builder_add(builder, point, ROLE_TAIL_CALL, fn_cfg,
					     exit ? exit->offset : fn_cfg->entry_offset);

	site->exit = exit;
	site->fetches = fetches_at_jump(builder, exit);
	return site;
}

static void add_exits(struct site_builder *builder, struct function_cfg *fn_cfg,
		      const struct cfg_needs *needs)
{
	bool lacks_arrival = needs->has_arrival;

	for (size_t i = 0; i < fn_cfg->exit_count; i++) {
		const struct exit *exit = &fn_cfg->exits[i];
		struct site *site;

		if (exit->kind == EXIT_RETURN) {
			site = site_builder_add_return(builder, needs->point, fn_cfg, exit->offset,
						       needs->on_return);
			site->is_own = needs->is_own;
		} else if (exit->kind != EXIT_SHARING) {
			/* Two records of one event at one place would come in no known order. */
			site = add_tail_call(builder, needs->point, fn_cfg, exit);
			if (exit->offset == fn_cfg->entry_offset) {
				site->is_arrival = lacks_arrival;
				lacks_arrival = false;
			}
		}
	}
	if (lacks_arrival)
		add_tail_call(builder, needs->point, fn_cfg, NULL)->is_arrival = true;
}

/* A jump back to the entry needs a site even where exits get none, or each round would count. */
static void add_loops(const struct follower *follower, const struct point *point)
{
	for (size_t i = 0; i < point->fn_cfg->own_count; i++) {
		struct function_cfg *chunk = point->fn_cfg->chunks[i];

		for (size_t k = 0; k < chunk->exit_count && !needs_of(follower, chunk)->point; k++)
			if (function_cfg_loops_at(point->fn_cfg, chunk, &chunk->exits[k]))
				add_tail_call(follower->builder, point, chunk, &chunk->exits[k]);
	}
}

/* A call site also ends the calls that its callee made by a tail call, if those left unseen. */
static const struct fetch_list *values_after_calls(struct follower *follower,
						   const struct points *points)
{
	const struct fetch_list *list = NULL;
	const struct probe_spec *last_spec = NULL;

	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		if (point->spec == last_spec || !point_may_return_unseen(point))
			continue;
		last_spec = point->spec;
		list = join(follower, list, point->on_return);
	}
	return list;
}

static void add_call_sites(struct site_builder *builder, const struct point *point,
			   const struct fetch_list *on_return)
{
	for (size_t i = 0; i < point->call_site_count; i++) {
		const struct call_site *call = &point->call_sites[i];
		struct site *site = site_builder_add_in(
			builder, point, call->is_bypass ? ROLE_TAIL_CALL : ROLE_RETURN,
			call->target, call->offset);

		site->call_site = call;
		site->fetches =
			call->is_bypass
				? fetches_at_jump(builder, NULL)
				: site_builder_fetches_after_call(builder, call->target, on_return);
	}
}

struct go_runtime {
	struct site_builder *builder;
	const struct point *point; /* any Go function of its file whose exits are probed */
};

static void add_stack_copy(uint64_t address, void *context)
{
	const struct go_runtime *runtime = context;
	uint64_t offset;

	if (elf_code_offset(&runtime->point->target->elf, address, &offset))
		site_builder_add(runtime->builder, runtime->point, ROLE_STACK_COPY, NULL, offset);
}

/* Older Go keeps no goroutine in a register, so calls are followed to their new stack instead. */
static void add_stack_copies(struct site_builder *builder, const struct point *point)
{
	static const char *const names[STACK_COPY_FIELDS] = {
		[STACK_COPY_TO] = "to",
		[STACK_COPY_FROM] = "from",
		[STACK_COPY_SIZE] = "size",
	};
	const struct target *target = point->target;
	const struct abi *abi = abi_of(&target->elf);
	size_t before = builder->plan->site_count;
	enum convention convention = gocode_each_stack_copy(target, add_stack_copy,
							    &(struct go_runtime){ builder, point });
	struct argument_places places = abi_argument_places(abi, convention);
	struct fetch_list *list =
		site_builder_shared_list(builder, LIST_STACK_COPY, NULL, convention);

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

/* Returns NULL unless the file is the first with its target, since specs may share one. */
static const struct point *go_point_in(const struct follower *follower,
				       const struct plan_file *file)
{
	const struct target *target = file->target;

	if (!target->go.is_go || !target->arch->decoder)
		return NULL;
	for (const struct plan_file *other = follower->builder->plan->files; other < file; other++)
		if (other->target == target)
			return NULL;
	for (size_t i = 0; i < follower->probed_count; i++) {
		const struct point *point = needs_of(follower, follower->probed[i])->point;

		if (point->target == target && point->convention != CONVENTION_C)
			return point;
	}
	return NULL;
}

const char *tailcall_add_sites(struct site_builder *builder)
{
	const struct plan *plan = builder->plan;
	const struct points *points = &plan->points;
	struct follower follower = { .builder = builder,
				     .needs =
					     xcalloc(plan->exits.count, sizeof(struct cfg_needs)) };

	find_needs(&follower, points);
	for (size_t i = 0; i < points->count; i++)
		if (returns_by_exits(&points->items[i]))
			spread_values(&follower, &points->items[i]);
	for (size_t i = 0; i < follower.probed_count; i++)
		add_exits(builder, follower.probed[i], needs_of(&follower, follower.probed[i]));

	const struct fetch_list *after_calls =
		plan->call_sites ? values_after_calls(&follower, points) : NULL;

	for (size_t i = 0; i < points->count; i++) {
		if (points->items[i].loops)
			add_loops(&follower, &points->items[i]);
		add_call_sites(builder, &points->items[i], after_calls);
	}
	for (size_t i = 0; i < plan->file_count; i++) {
		const struct point *point = go_point_in(&follower, &plan->files[i]);

		if (point)
			add_stack_copies(builder, point);
	}
	free(follower.probed);
	free(follower.needs);
	return follower.err;
}
