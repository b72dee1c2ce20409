#include "plan/siting.h"

#include "kernel/probe_inode.h"
#include "support/memory.h"
#include "support/report.h"

/* The kernel has no quoting: white space (0xA0 too) ends a path, and # starts a comment. */
static char *path_for_kernel(const struct siting *siting, const struct target *target)
{
	const char *path = target->found.path;

	if (strpbrk(path, " #\xa0") || has_control_characters(path) ||
	    LINE_MAX_FRAME + siting->longest_fetches + strlen(path) > TRACEFS_MAX_LINE)
		return probe_inode_descriptor_path(&target->file);
	return xstrdup(path);
}

static const char *path_of(const struct siting *siting, const struct target *target)
{
	struct plan *plan = siting->plan;

	for (size_t i = plan->probed_count; i--;)
		if (plan->probed[i].target == target)
			return plan->probed[i].path;

	struct probed_file *file = array_add(&plan->probed, &plan->probed_count, sizeof(*file));

	file->target = target;
	return file->path = path_for_kernel(siting, target);
}

static void measure(struct siting *siting, const struct fetch_list *list)
{
	size_t length = strlen(line_of_fetches(list));

	if (length > siting->longest_fetches)
		siting->longest_fetches = length;
}

const char *siting_measure_fetches(struct siting *siting)
{
	struct plan *plan = siting->plan;

	for (size_t i = 0; i < CONVENTION_COUNT; i++) {
		const struct placed_arguments *placed = &plan->arguments[i];
		measure(siting, &placed->on_entry);
		measure(siting, &placed->on_return);
		if (!i || placed->on_return.count)
			plan->on_return = &placed->on_return;
	}
	if (LINE_MAX_FRAME + siting->longest_fetches +
		    strlen(path_of(siting, plan->points.items->target)) >
	    TRACEFS_MAX_LINE)
		return "the fetch arguments make a line longer than the kernel's limit of 4094 bytes";
	return NULL;
}

struct site *siting_add_in(const struct siting *siting, const struct point *point,
			   enum site_role role, const struct target *target, uint64_t offset)
{
	struct plan *plan = siting->plan;
	struct site *site = array_add(&plan->sites, &plan->site_count, sizeof(*site));

	site->point = point;
	site->target = target;
	site->location.path = path_of(siting, target);
	site->location.offset = offset;
	site->role = (uint8_t)role;
	return site;
}

struct site *siting_add(const struct siting *siting, const struct point *point, enum site_role role,
			struct body *body, uint64_t offset)
{
	struct site *site = siting_add_in(siting, point, role,
					  body ? body->module->target : point->target, offset);

	site->body = body;
	return site;
}

struct fetch_list *siting_shared_list(const struct siting *siting, enum list_kind kind,
				      uint64_t variant)
{
	struct fetch_list *list = number_table_get(&siting->plan->fetch_lists, kind, variant);

	if (!list) {
		list = xcalloc(1, sizeof(*list));
		number_table_set(&siting->plan->fetch_lists, kind, variant, list);
	}
	return list;
}

static const struct fetch_list *fetches_by(struct siting *siting, struct exit_rules rules)
{
	struct fetch_list *list = siting_shared_list(
		siting, LIST_EXIT, (uint64_t)rules.result_offset << 8 | rules.unpopped);

	if (list->count == siting->plan->on_return->count)
		return list;
	rules.base = plan_keep(siting->plan,
			       xasprintf("%%%s", rules.result_offset ? rules.abi->stack_pointer
								     : rules.abi->result));
	if (arguments_at_exit(list, siting->plan->on_return, &rules))
		siting->has_stack_result = true;
	return list;
}

const struct fetch_list *siting_fetches_at_return(struct siting *siting, const struct body *body)
{
	const struct target *target = body->module->target;
	const struct abi *abi = abi_of(&target->elf);
	uint64_t start = body->listing.piece.start;
	enum convention convention = go_table_convention(&target->go, start);
	struct exit_rules rules = { .abi = abi };
	struct go_function function;

	/* Go's table tells where the results end, but not where they start. */
	if (convention == CONVENTION_GO_STACK &&
	    go_table_function_at(&target->go, start, &function) && function.argument_size)
		rules.result_offset = abi->go_stack_start + (function.argument_size - 1) /
								    abi->word_size * abi->word_size;
	/* Without -R, the stack reads as it does under the kernel's return probe. */
	if (convention == CONVENTION_C && !siting->request->wants_exits)
		rules.unpopped = target->arch->least_popped;
	return fetches_by(siting, rules);
}

const struct fetch_list *siting_fetches_after_call(struct siting *siting,
						   const struct target *target)
{
	return fetches_by(siting, (struct exit_rules){ .abi = abi_of(&target->elf) });
}
