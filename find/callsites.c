#include "find/callsites.h"

#include <stdlib.h>

#include "find/cfg.h"
#include "find/hazards.h"
#include "support/hashtable.h"
#include "support/memory.h"

struct call_search {
	const struct callee *callees;
	struct number_table by_address; /* and module */
	struct name_table by_name;      /* an index plus 1 */
	struct call_site *sites;
	size_t count;

	/* The rest is for the module that is being searched. */
	struct module *module;
	struct number_table by_call_target; /* the callee, or the search itself for none */
	struct number_table searched;       /* the starts of code ranges */
};

static const struct callee *callee_at(const struct call_search *search, uint64_t address)
{
	return number_table_get(&search->by_address, address, (uintptr_t)search->module);
}

/*
 * The loader may bind the name to another function. A run tells such calls apart by their return
 * addresses.
 */
static const struct callee *callee_in_slot(const struct call_search *search, uint64_t slot)
{
	struct slot_binding binding = module_slot_binding(search->module, slot);

	if (!binding.name)
		return callee_at(search, binding.address);

	const struct name_slot *named = name_table_find(&search->by_name, binding.name);

	return named ? &search->callees[named->value - 1] : NULL;
}

static const struct callee *callee_called(struct call_search *search, uint64_t target,
					  uint64_t slot)
{
	if (!target)
		return slot ? callee_in_slot(search, slot) : NULL;

	const struct callee *callee = callee_at(search, target);
	uint64_t offset;

	if (callee || !elf_code_offset(&search->module->target->elf, target, &offset))
		return callee;

	const void *known = number_table_get(&search->by_call_target, target, 0);

	if (known)
		return known == search ? NULL : known;
	slot = codemap_stub_slot(search->module->target, target);
	callee = slot ? callee_in_slot(search, slot) : NULL;
	number_table_set(&search->by_call_target, target, 0, callee ? (void *)callee : search);
	return callee;
}

/* A function that calls a callee, with the cold fragments that may jump back into it. */
struct caller {
	struct call_search *search;
	struct cfg *cfgs; /* its own comes first */
	size_t count;
	size_t callee; /* of the call whose sites are being added */
	bool has_refused_site;
};

static void add_cfg(struct caller *caller, const struct code_range *range)
{
	for (size_t i = 0; i < caller->count; i++)
		if (caller->cfgs[i].range.start == range->start)
			return;

	struct cfg *cfg = array_add(&caller->cfgs, &caller->count, sizeof(*cfg));

	*cfg = (struct cfg){ .range = *range };
	cfg_make(cfg, module_map(caller->search->module));
}

/* Adds the caller's cold fragments, and tells whether that was all of them. */
static bool add_fragments(struct caller *caller)
{
	enum { MAX_FRAGMENTS = 16 };
	struct code_map *map = module_map(caller->search->module);
	struct cfg own = *caller->cfgs; /* the array moves as it grows */
	struct code_range range;

	codemap_range(map, own.range.successor, &range);
	if (own.has_hidden_ways && own.range.successor &&
	    codemap_is_fragment_of(&range, &own.range))
		add_cfg(caller, &range);
	for (size_t i = 0; i < own.branch_out_count && caller->count <= MAX_FRAGMENTS; i++) {
		const struct branch_out *branch_out = &own.branches_out[i];

		if (branch_out->flow != FLOW_JUMP && branch_out->flow != FLOW_BRANCH)
			continue;
		codemap_range(map, branch_out->target, &range);
		if (branch_out->has_frame || codemap_is_fragment_of(&range, &own.range))
			add_cfg(caller, &range);
	}
	return caller->count <= MAX_FRAGMENTS;
}

static void add_site(struct caller *caller, uint64_t address, bool is_bypass)
{
	struct call_search *search = caller->search;
	const struct target *target = search->module->target;
	struct call_site *site = array_add(&search->sites, &search->count, sizeof(*site));

	*site = (struct call_site){ .callee = caller->callee,
				    .target = target,
				    .address = address,
				    .is_bypass = is_bypass };
	if (!elf_code_offset(&target->elf, address, &site->offset) ||
	    hazard_at(target, site->offset))
		caller->has_refused_site = true;
}

static void add_bypass(uint64_t address, void *caller)
{
	add_site(caller, address, true);
}

/* Adds no site unless every way to the return address can be seen. */
static void add_sites_of_call(struct caller *caller, uint64_t return_address)
{
	struct call_search *search = caller->search;
	size_t before = search->count;
	bool is_known = true;

	caller->has_refused_site = false;
	add_site(caller, return_address, false);
	for (size_t i = 0; is_known && i < caller->count; i++)
		is_known = cfg_each_jump_to(&caller->cfgs[i], module_map(search->module),
					    return_address, add_bypass, caller);
	if (!is_known || caller->has_refused_site)
		search->count = before;
}

static void search_function(struct call_search *search, const struct code_range *range)
{
	struct caller caller = { .search = search };

	add_cfg(&caller, range);

	bool has_fragments = add_fragments(&caller);
	const struct cfg *own = caller.cfgs;

	for (size_t i = 0; has_fragments && i < own->call_count; i++) {
		const struct cfg_call *call = &own->calls[i];
		const struct callee *callee = callee_called(search, call->target, call->slot);

		if (!callee || cfg_byte(own, call->address) != BYTE_STARTS_INSTRUCTION ||
		    cfg_byte(own, call->return_address) != BYTE_STARTS_INSTRUCTION)
			continue;
		caller.callee = (size_t)(callee - search->callees);
		add_sites_of_call(&caller, call->return_address);
	}
	for (size_t i = 0; i < caller.count; i++)
		cfg_free(&caller.cfgs[i]);
	free(caller.cfgs);
}

/* Only the control flow of the function around them shows whether these bytes are a call. */
static void take_possible_call(uint64_t address, uint64_t target, uint64_t slot, void *context)
{
	struct call_search *search = context;

	if (!callee_called(search, target, slot))
		return;

	struct code_range range;

	codemap_range(module_map(search->module), address, &range);
	/* Skip fragments, since nothing tells who jumps into them, and Go, whose stacks move. */
	if (range.is_fragment || number_table_get(&search->searched, range.start, 0) ||
	    go_table_convention(&search->module->target->go, address) != CONVENTION_C)
		return;
	number_table_set(&search->searched, range.start, 0, search);
	search_function(search, &range);
}

static void search_module(struct call_search *search, struct module *module)
{
	search->module = module;
	search->by_call_target = search->searched = (struct number_table){ 0 };
	module_each_possible_call(module, take_possible_call, search);
	free(search->by_call_target.slots);
	free(search->searched.slots);
}

static void add_name(struct call_search *search, const char *name, const struct callee *callee)
{
	name_table_add(&search->by_name, name)->value = (uint32_t)(callee - search->callees) + 1;
}

static void add_exported_names(struct call_search *search, struct module *module)
{
	enum { MAX_NAME = 1 << 12 };
	struct elf_symbols table;
	struct elf_symbol symbol;

	search->module = module;
	elf_symbols_open(&table, &module->target->elf, SHT_DYNSYM);
	for (size_t i = 1; i < table.count; i++) {
		if (!elf_symbol(&table, i, &symbol) || symbol.section == SHN_UNDEF)
			continue;

		const struct callee *callee = callee_at(search, symbol.value);

		if (callee && strnlen(symbol.name, MAX_NAME) < MAX_NAME)
			add_name(search, symbol.name, callee);
	}
}

static bool is_wanted_import(const char *name, void *search)
{
	return name_table_find(&((struct call_search *)search)->by_name, name);
}

/* The sites of one callee keep their order. Takes over the search's array. */
static struct call_site *sort_by_callee(struct call_search *search, size_t callee_count)
{
	struct call_site *sorted = xcalloc(search->count, sizeof(*sorted));
	size_t *next = xcalloc(callee_count + 1, sizeof(*next));

	for (size_t i = 0; i < search->count; i++)
		next[search->sites[i].callee + 1]++;
	for (size_t i = 1; i < callee_count; i++)
		next[i] += next[i - 1];
	for (size_t i = 0; i < search->count; i++)
		sorted[next[search->sites[i].callee]++] = search->sites[i];
	free(next);
	free(search->sites);
	return sorted;
}

struct call_site *callsites_find(struct module *first, const struct callee *callees,
				 size_t callee_count, bool in_importers, size_t *count)
{
	struct call_search search = { .callees = callees };
	struct number_table owners = { 0 };
	bool has_process = false;

	for (const struct callee *callee = callees; callee < callees + callee_count; callee++) {
		number_table_set(&search.by_address, callee->address, (uintptr_t)callee->module,
				 (void *)callee);
		number_table_set(&owners, (uintptr_t)callee->module, 0, callee->module);
		add_name(&search, callee->symbol, callee);
	}
	for (struct module *module = first; module; module = module->next) {
		const struct found_file *found = &module->target->found;

		if (!number_table_get(&owners, (uintptr_t)module, 0))
			continue;
		add_exported_names(&search, module);
		if (in_importers && (found->pid || found->program) &&
		    target_is_library(module->target)) {
			modules_load(first, module);
			has_process = true;
		}
	}
	for (struct module *module = first; module; module = module->next)
		if (number_table_get(&owners, (uintptr_t)module, 0) ||
		    (in_importers && (has_process || !module->library) &&
		     target_imports(module->target, is_wanted_import, &search)))
			search_module(&search, module);
	free(owners.slots);
	free(search.by_address.slots);
	name_table_free(&search.by_name);
	*count = search.count;
	return search.count ? sort_by_callee(&search, callee_count) : search.sites;
}
