#include "plan/site_builder.h"

#include "kernel/probe_inode.h"
#include "support/memory.h"
#include "support/report.h"

/* The kernel has no quoting: white space (0xA0 too) ends a path, and # starts a comment. */
static char *path_for_kernel(const struct site_builder *builder, const struct target *target)
{
	const char *path = target->found.path;

	if (strpbrk(path, " #\xa0") || has_control_characters(path) ||
	    LINE_MAX_FRAME + builder->longest_fetches + strlen(path) > TRACEFS_MAX_LINE)
		return probe_inode_descriptor_path(&target->file);
	return xstrdup(path);
}

static const char *path_of(const struct site_builder *builder, const struct target *target)
{
	struct plan *plan = builder->plan;

	for (size_t i = plan->probed_count; i--;)
		if (plan->probed[i].target == target)
			return plan->probed[i].path;

	struct probed_file *file = array_add(&plan->probed, &plan->probed_count, sizeof(*file));

	file->target = target;
	return file->path = path_for_kernel(builder, target);
}

static void measure(struct site_builder *builder, const struct fetch_list *list)
{
	size_t length = strlen(line_of_fetches(list));

	if (length > builder->longest_fetches)
		builder->longest_fetches = length;
}

const char *site_builder_measure_fetches(struct site_builder *builder)
{
	struct plan *plan = builder->plan;

	for (size_t i = 0; i < CONVENTION_COUNT; i++) {
		const struct placed_arguments *placed = &plan->arguments[i];
		measure(builder, &placed->on_entry);
		measure(builder, &placed->on_return);
		if (!i || placed->on_return.count)
			plan->on_return = &placed->on_return;
	}
	if (LINE_MAX_FRAME + builder->longest_fetches +
		    strlen(path_of(builder, plan->points.items->target)) >
	    TRACEFS_MAX_LINE)
		return "the fetch arguments make a line longer than the kernel's limit of 4094 bytes";
	return NULL;
}

struct site *site_builder_add_in(const struct site_builder *builder, const struct point *point,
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

struct site *site_builder_add(const struct site_builder *builder, const struct point *point,
			      enum site_role role, struct function_cfg *fn_cfg, uint64_t offset)
{
	struct site *site = site_builder_add_in(
		builder, point, role, fn_cfg ? fn_cfg->module->target : point->target, offset);

	site->fn_cfg = fn_cfg;
	return site;
}

struct fetch_list *site_builder_shared_list(const struct site_builder *builder, enum list_kind kind,
					    uint64_t variant)
{
	struct fetch_list *list = number_table_get(&builder->plan->fetch_lists, kind, variant);

	if (!list) {
		list = xcalloc(1, sizeof(*list));
		number_table_set(&builder->plan->fetch_lists, kind, variant, list);
	}
	return list;
}

static const struct fetch_list *fetches_by(struct site_builder *builder, struct exit_rules rules)
{
	struct fetch_list *list = site_builder_shared_list(
		builder, LIST_EXIT, (uint64_t)rules.result_offset << 8 | rules.unpopped);

	if (list->count == builder->plan->on_return->count)
		return list;
	rules.base = plan_keep(builder->plan,
			       xasprintf("%%%s", rules.result_offset ? rules.abi->stack_pointer
								     : rules.abi->result));
	if (arguments_at_exit(list, builder->plan->on_return, &rules))
		builder->has_stack_result = true;
	return list;
}

const struct fetch_list *site_builder_fetches_at_return(struct site_builder *builder,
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
	if (convention == CONVENTION_C && !builder->request->wants_exits)
		rules.unpopped = target->arch->least_popped;
	return fetches_by(builder, rules);
}

const struct fetch_list *site_builder_fetches_after_call(struct site_builder *builder,
							 const struct target *target)
{
	return fetches_by(builder, (struct exit_rules){ .abi = abi_of(&target->elf) });
}
