#include "plan/callee_sites.h"

#include <inttypes.h>
#include <stdlib.h>

#include "demangle/demangle.h"
#include "find/exclusion.h"
#include "find/gocode.h"
#include "find/hazards.h"

enum claim { CLAIM_CALL, CLAIM_ARRIVAL };

struct explorer {
	struct site_builder *builder;
	struct plan *plan;
	struct callees *callees;
	struct number_table claimed; /* the instructions with a site, since code may be shared */
	struct number_table names;   /* for -N: a function_set for each target */
	struct name_table lists;     /* by their text: an index of the plan's, plus 1 */
	bool has_several_files;
	bool goes_deeper; /* than the present level */
};

static bool claim(struct explorer *explorer, const struct target *target, uint64_t address,
		  enum claim kind)
{
	uint64_t key = (uintptr_t)target + kind;

	if (number_table_get(&explorer->claimed, address, key))
		return false;
	number_table_set(&explorer->claimed, address, key, explorer);
	return true;
}

static struct tree_caller *add_caller(struct explorer *explorer, const struct point *root,
				      const struct target *target, uint64_t address)
{
	struct callees *callees = explorer->callees;
	struct tree_caller *caller = xcalloc(1, sizeof(*caller));

	caller->calls.module = modules_add(&explorer->plan->exits.modules, target);
	caller->calls.start = address;
	caller->root = root;
	caller->index = callees->count;
	*(struct tree_caller **)array_add(&callees->callers, &callees->count, sizeof(void *)) =
		caller;
	number_table_set(&callees->by_start, address, (uintptr_t)target, caller);
	return caller;
}

/* Takes over the text, which has spaces between the fetches. Sites share their lists. */
static const struct fetch_list *list_of(struct explorer *explorer, char *text)
{
	struct plan *plan = explorer->plan;
	const struct name_slot *known = name_table_find(&explorer->lists, text);

	if (known) {
		free(text);
		return plan->fetch_lists[known->value - 1];
	}

	const char *rest = plan_keep(plan, text);
	struct fetch_list *list = plan_keep_fetches(plan, (struct fetch_list){ 0 });

	name_table_add(&explorer->lists, rest)->value = (uint32_t)plan->fetch_list_count;
	for (struct strview word; (word = strview_next_word(&rest)).length;)
		fetch_list_add_own(list, pool_copy(&plan->strings, word.start, word.length));
	return list;
}

/* Returns the fetch of CALLEE_OPERAND without its type, for the caller to free. */
static char *spell_operand(const struct outgoing_call *call, const char *instruction_pointer)
{
	const struct jump_operand *operand = &call->operand;
	uint64_t distance = (uint64_t)operand->displacement - (operand->base ? 0 : call->site);

	if (call->is_conditional)
		return xasprintf("%%%s", call->condition.register_name);
	if (!call->is_pointer || !operand->is_known)
		return xstrdup("\\0");

	const char *name = operand->base ? operand->base : instruction_pointer;
	AUTOFREE char *base = operand->loads_base
				      ? xasprintf("%+" PRId32 "(%%%s)", operand->base_offset, name)
				      : xasprintf("%%%s", name);

	return operand->is_memory ? xasprintf("%+" PRId32 "(%s)", (int32_t)distance, base)
				  : xstrdup(base);
}

static char *spell_fetches(const struct target *target, const struct outgoing_call *call)
{
	const struct abi *abi = abi_of(&target->elf);
	const char *names = target->arch->unwind.names;
	AUTOFREE char *pointer = xasprintf("%.*s", (int)strcspn(names, " "), names);
	AUTOFREE char *operand = spell_operand(call, pointer);
	const char *frame = call->frame_register ? call->frame_register : abi->stack_pointer;
	unsigned bits = 8 * abi->word_size;

	if (!call->is_pointer || !call->operand.is_known || !call->operand.index)
		return xasprintf("to=%s:x%u frame=%%%s:x%u", operand, bits, frame, bits);
	return xasprintf("to=%s:x%u[%d] frame=%%%s:x%u index=%%%s:x%u table=%%%s:x%u", operand,
			 bits, CALLEE_TABLE_WORDS, frame, bits, call->operand.index, bits,
			 call->operand.base ? call->operand.base : pointer, bits);
}

static struct site *add_site(struct explorer *explorer, const struct tree_caller *caller,
			     enum site_role role, uint64_t address, char *fetches)
{
	const struct target *target = caller->calls.module->target;
	uint64_t offset = 0;

	elf_code_offset(&target->elf, address, &offset);

	struct site *site =
		site_builder_add_in(explorer->builder, caller->root, role, target, offset);

	site->caller = caller;
	site->fetches = list_of(explorer, fetches);
	return site;
}

/*
 * Some kernels break a probed call where there is a shadow stack. A direct call is then seen at the
 * first instruction that it runs, and known by the return address that it has pushed.
 */
static bool add_arrival(struct explorer *explorer, const struct tree_caller *caller,
			struct outgoing_call *call)
{
	const struct target *target = caller->calls.module->target;
	const struct arch *arch = target->arch;
	const char *frame_pointer = arch->register_names[arch->unwind.numbers[UNWIND_FP]];
	uint64_t address = call->arrival ? gocode_entry(target, call->arrival) : 0, offset;
	unsigned bits = 8 * abi_of(&target->elf)->word_size;

	if (!address || call->is_tail || call->is_pointer || !arch->least_popped ||
	    !elf_code_offset(&target->elf, address, &offset) || hazard_at(target, offset))
		return false;
	if (call->frame_register && strcmp(call->frame_register, frame_pointer) != 0 &&
	    strcmp(call->frame_register, abi_of(&target->elf)->stack_pointer) != 0)
		call->frame_register = NULL;
	number_table_set(&explorer->callees->by_return_address, call->return_address,
			 (uintptr_t)target, call);
	if (claim(explorer, target, address, CLAIM_ARRIVAL))
		add_site(explorer, caller, ROLE_CALLEE_ENTRY, address,
			 xasprintf("from=+0($stack):x%u frame=%%%s:x%u", bits, frame_pointer, bits))
			->is_arrival = true;
	return true;
}

static void add_sites(struct explorer *explorer, struct tree_caller *caller,
		      struct outgoing_call *call)
{
	const struct target *target = caller->calls.module->target;

	if (!call->site && !add_arrival(explorer, caller, call)) {
		caller->doubt = call->hazard;
		return;
	}
	if (!claim(explorer, target, call->address, CLAIM_CALL))
		return;
	explorer->callees->has_pointers |= call->is_pointer;
	if (call->site)
		add_site(explorer, caller, ROLE_CALLEE_ENTRY, call->site,
			 spell_fetches(target, call))
			->outgoing = call;
	if (call->return_site)
		add_site(explorer, caller, ROLE_CALLEE_RETURN, call->return_site, xstrdup(""))
			->outgoing = call;
}

static const struct function_set *names_in(struct explorer *explorer, const struct target *target)
{
	struct function_set *names = number_table_get(&explorer->names, (uintptr_t)target, 0);

	if (!names) {
		names = xcalloc(1, sizeof(*names));
		(void)functions_matching(names, target, NULL, false);
		number_table_set(&explorer->names, (uintptr_t)target, 0, names);
	}
	return names;
}

static bool is_excluded(struct explorer *explorer, const struct target *target,
			const struct outgoing_call *call)
{
	struct function import = { .symbol = call->import, .name = call->import };
	uint64_t offset;

	if (!explorer->callees->exclusion_count)
		return false;
	if (call->import)
		return callees_exclude(explorer->callees,
				       &(struct function_set){ .items = &import, .count = 1 },
				       target, 0);
	return call->callee && elf_code_offset(&target->elf, call->callee, &offset) &&
	       callees_exclude(explorer->callees, names_in(explorer, target), target, offset);
}

struct callee_search {
	const struct plan *plan;
	struct outgoing_call *call;
};

static void take_definition(struct module *module, uint64_t address, void *context)
{
	const struct callee_search *search = context;

	for (size_t i = 0; i < search->plan->file_count; i++) {
		if (search->plan->files[i].target != module->target || search->call->callee)
			continue;
		search->call->callee_file = module->target;
		search->call->callee = address;
	}
}

/* Go's assembly keeps no goroutine in its register, and its C runs on another stack. */
static bool can_follow(const struct tree_caller *caller, const struct outgoing_call *call)
{
	const struct target *target = caller->calls.module->target;

	return call->callee_file == target &&
	       go_table_convention(&target->go, call->callee) == caller->root->convention;
}

static void take_call(struct explorer *explorer, struct tree_caller *caller,
		      struct outgoing_call *call)
{
	struct module *module = caller->calls.module;
	bool is_left_out = is_excluded(explorer, module->target, call);

	if (call->import && !call->callee && explorer->has_several_files)
		modules_follow_slot(explorer->plan->exits.modules, module, call->slot,
				    take_definition,
				    &(struct callee_search){ explorer->plan, call });

	const struct tree_caller *known =
		callees_find(explorer->callees, call->callee_file, call->callee);

	/* A point's own sites see its calls, but an arrival shows that the one before is over. */
	if (known && known->is_matched && !call->site && !known->root->loops)
		add_arrival(explorer, caller, call);
	if (!call->is_pointer && (is_left_out || (known && known->is_matched)))
		return;
	add_sites(explorer, caller, call);
	if (explorer->goes_deeper && !known && !is_left_out && can_follow(caller, call))
		add_caller(explorer, caller->root, call->callee_file, call->callee);
}

static const char *name_of(struct plan *plan, const struct outgoing_calls *calls)
{
	static struct demangled demangled;
	const struct target *target = calls->module->target;
	uint64_t offset = 0;

	elf_code_offset(&target->elf, calls->start, &offset);
	if (!calls->name)
		return plan_keep(plan, xasprintf("%s+0x%" PRIx64, basename(target->found.home_path),
						 offset));
	return plan->query->demangles &&
			       demangle(calls->name, DEMANGLE_FULL, &demangled) == DEMANGLE_OK
		       ? pool_string(&plan->strings, demangled.text)
		       : calls->name;
}

static void explore(struct explorer *explorer, struct tree_caller *caller)
{
	struct outgoing_calls *calls = &caller->calls;

	outgoing_find(calls, explorer->plan->exits.modules, calls->module, calls->start);
	caller->name =
		caller->is_matched ? caller->root->label->name : name_of(explorer->plan, calls);
	caller->doubt = calls->doubt;
	for (size_t i = 0; i < calls->count; i++)
		take_call(explorer, caller, &calls->items[i]);
}

static const char *refuse_depth(const struct query *query, unsigned fitting, size_t its_probes)
{
	AUTOFREE char *cure = fitting ? xasprintf("-G %u fits, with %zu", fitting, its_probes)
				      : xstrdup("no depth fits, so match fewer functions");

	return failure(
		"-G %u: takes more than the limit of %" PRIu64
		" probes, and the kernel slows with each one; %s; or leave out functions with "
		"-N, or set UPROBE_MAX_EVENTS",
		query->callee_depth, query->max_probes, cure);
}

static const char *explore_levels(struct explorer *explorer)
{
	const struct plan *plan = explorer->plan;
	const struct query *query = plan->query;
	size_t before = plan->site_count, next = 0;

	for (unsigned depth = 1; next < explorer->callees->count; depth++) {
		size_t fitting_probes = plan->site_count - before;

		explorer->goes_deeper = depth < query->callee_depth;
		for (size_t end = explorer->callees->count; next < end; next++) {
			explore(explorer, explorer->callees->callers[next]);
			if (plan->site_count - before > query->max_probes && !query->force)
				return refuse_depth(query, depth - 1, fitting_probes);
		}
	}
	return NULL;
}

static const char *compile_exclusions(struct callees *callees, const struct query *query)
{
	const char *err = NULL;

	callees->exclusions = xcalloc(query->spec_count, sizeof(*callees->exclusions));
	for (size_t i = 0; !err && i < query->spec_count; i++)
		if (query->specs[i].side == SIDE_MAIN && query->specs[i].pattern.excluded)
			err = exclusion_compile(&callees->exclusions[callees->exclusion_count++],
						&query->specs[i].pattern);
	return err;
}

const char *callee_sites_add(struct site_builder *builder)
{
	struct plan *plan = builder->plan;
	const struct points *points = &plan->points;
	struct explorer explorer = { builder, plan, .callees = &plan->callees };

	if (!points->items->target->arch->decoder)
		return "-G: uprobe decodes the calls of x86-64, i386 and arm64 only";
	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		explorer.has_several_files |= point->target != points->items->target;
		if (point->spec->side == SIDE_MAIN && point->fn_cfg)
			add_caller(&explorer, point, point->target, point->label->address)
				->is_matched = true;
	}

	const char *err = compile_exclusions(&plan->callees, plan->query);

	if (!err)
		err = explore_levels(&explorer);
	for (size_t i = 0; i < explorer.names.capacity; i++)
		if (explorer.names.slots[i].item)
			functions_free(explorer.names.slots[i].item);
	number_table_free_items(&explorer.names);
	free(explorer.claimed.slots);
	name_table_free(&explorer.lists);
	return err;
}
