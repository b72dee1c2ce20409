#include "plan/site_builder.h"

#include <stdlib.h>

#include "kernel/probe_inode.h"
#include "plan/arguments.h"
#include "support/memory.h"
#include "support/report.h"

/* The kernel has no quoting: white space (0xA0 too) ends a path, and # starts a comment. */
static char *path_for_kernel(struct site_builder *builder, const struct target *target)
{
	const char *path = target->found.path;

	if (strpbrk(path, " #\xa0") || has_control_characters(path) ||
	    LINE_MAX_FRAME + builder->longest_fetches + strlen(path) > TRACEFS_MAX_LINE)
		return probe_inode_descriptor_path(&target->file);
	return xstrdup(path);
}

static const char *path_of(struct site_builder *builder, const struct target *target)
{
	struct plan *plan = builder->plan;

	for (size_t i = plan->probed_count; i--;)
		if (plan->probed[i].target == target)
			return plan->probed[i].path;

	struct probed_file *file = array_add(&plan->probed, &plan->probed_count, sizeof(*file));

	file->target = target;
	return file->path = path_for_kernel(builder, target);
}

const char *site_builder_open(struct site_builder *builder, struct plan *plan)
{
	*builder = (struct site_builder){ .plan = plan };
	for (size_t i = 0; i < plan->fetch_list_count; i++) {
		size_t length = line_fetches_length(plan->fetch_lists[i]);

		if (length > builder->longest_fetches)
			builder->longest_fetches = length;
	}
	if (LINE_MAX_FRAME + builder->longest_fetches +
		    strlen(path_of(builder, plan->points.items->target)) >
	    TRACEFS_MAX_LINE)
		return "the fetch arguments make a line longer than the kernel's limit of 4094 bytes";
	return NULL;
}

void site_builder_close(struct site_builder *builder)
{
	for (size_t i = 0; i < LIST_KINDS; i++)
		free(builder->lists[i].slots);
}

struct site *site_builder_add_in(struct site_builder *builder, const struct point *point,
				 enum site_role role, const struct target *target, uint64_t offset)
{
	struct plan *plan = builder->plan;
	struct site *site = array_add(&plan->sites, &plan->site_count, sizeof(*site));

	site->point = point;
	site->target = target;
	site->location.path = path_of(builder, target);
	site->location.offset = offset;
	site->role = (uint8_t)role;
	return site;
}

struct site *site_builder_add(struct site_builder *builder, const struct point *point,
			      enum site_role role, struct function_cfg *fn_cfg, uint64_t offset)
{
	struct site *site = site_builder_add_in(
		builder, point, role, fn_cfg ? fn_cfg->module->target : point->target, offset);

	site->fn_cfg = fn_cfg;
	return site;
}

struct fetch_list *site_builder_shared_list(struct site_builder *builder, enum list_kind kind,
					    const struct fetch_list *source, uint64_t variant)
{
	struct fetch_list *list =
		number_table_get(&builder->lists[kind], (uintptr_t)source, variant);

	if (!list) {
		list = plan_keep_fetches(builder->plan, (struct fetch_list){ 0 });
		number_table_set(&builder->lists[kind], (uintptr_t)source, variant, list);
	}
	return list;
}

static const struct fetch_list *fetches_by(struct site_builder *builder, const struct point *point,
					   const struct fetch_list *on_return,
					   struct exit_rules rules)
{
	struct fetch_list *list = site_builder_shared_list(
		builder, LIST_EXIT, on_return, (uint64_t)rules.result_offset << 8 | rules.unpopped);

	if (list->count == on_return->count)
		return list;
	rules.base = plan_keep(builder->plan,
			       xasprintf("%%%s", rules.result_offset ? rules.abi->stack_pointer
								     : rules.abi->result));
	if (arguments_at_exit(list, on_return, &rules))
		builder->with_stack_result = point;
	return list;
}

static struct exit_rules rules_at_return(const struct point *point,
					 const struct function_cfg *fn_cfg)
{
	const struct target *target = fn_cfg->module->target;
	const struct abi *abi = abi_of(&target->elf);
	uint64_t start = fn_cfg->cfg.range.start;
	enum convention convention = go_table_convention(&target->go, start);
	struct exit_rules rules = { .abi = abi };
	struct go_function function;

	/* Go's table tells where the results end, but not where they start. */
	if (convention == CONVENTION_GO_STACK &&
	    go_table_function_at(&target->go, start, &function) && function.argument_size)
		rules.result_offset = abi->go_stack_start + (function.argument_size - 1) /
								    abi->word_size * abi->word_size;
	/* Without -R, the stack reads as it does under the kernel's return probe. */
	if (convention == CONVENTION_C && !point->spec->forces_exits)
		rules.unpopped = target->arch->least_popped;
	return rules;
}

struct site *site_builder_add_return(struct site_builder *builder, const struct point *point,
				     struct function_cfg *chunk, uint64_t offset,
				     const struct fetch_list *on_return)
{
	struct site *site = site_builder_add(builder, point, ROLE_RETURN, chunk, offset);

	site->fetches = fetches_by(builder, point, on_return, rules_at_return(point, chunk));
	return site;
}

const struct fetch_list *site_builder_fetches_after_call(struct site_builder *builder,
							 const struct target *target,
							 const struct fetch_list *on_return)
{
	return fetches_by(builder, NULL, on_return,
			  (struct exit_rules){ .abi = abi_of(&target->elf) });
}
