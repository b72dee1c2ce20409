#include "find/landings.h"

#include <stdlib.h>

#include "find/cfg.h"
#include "locate/library.h"
#include "support/strview.h"

#define LONGJMPS "longjmp _longjmp siglongjmp __longjmp_chk"
#define SETJMPS "setjmp _setjmp sigsetjmp __sigsetjmp"
#define THROWS \
	"_Unwind_RaiseException _Unwind_Resume _Unwind_Resume_or_Rethrow _Unwind_ForcedUnwind"

/* LLVM's unwinder jumps from a function without a name, so the handler's first call serves. */
#define CATCH "__cxa_begin_catch"

/* glibc's longjmp() leaves the jump to a function without a name, so far down. */
enum { MAX_DEPTH = 2 };

struct landing_search {
	struct module *module;
	struct number_table seen;
	struct address_range plt; /* of the module; see search_setjmps() */
	destination_visitor *visit;
	void *context;
};

static void visit_landing(uint64_t address, void *context)
{
	const struct landing_search *search = context;

	search->visit(search->module, address, search->context);
}

/* Any hit has a true stack pointer, so an exit too many costs only time. */
static void search_function(struct landing_search *search, uint64_t address, bool is_unwinder,
			    unsigned depth)
{
	struct code_map *map = module_map(search->module);
	struct cfg cfg = { 0 };

	if (number_table_get(&search->seen, address, (uintptr_t)search->module))
		return;
	number_table_set(&search->seen, address, (uintptr_t)search->module, search);
	codemap_range(map, address, &cfg.range);
	if (cfg.range.start != address)
		return;
	cfg_make(&cfg, map);
	for (size_t i = 0; i < cfg.branch_out_count; i++) {
		const struct branch_out *branch = &cfg.branches_out[i];

		if (branch->flow == FLOW_JUMP && depth && !is_unwinder)
			search_function(search, branch->target, false, depth - 1);
		else if (branch->flow != FLOW_JUMP && branch->flow != FLOW_BRANCH &&
			 branch->flow != FLOW_TABLE_JUMP &&
			 (is_unwinder || cfg.loads_stack_pointer))
			visit_landing(branch->address, search);
	}
	/* An unwinder's unwind rows go on describing its own frame up to that jump. */
	if (is_unwinder || cfg.loads_stack_pointer)
		cfg_each_computed_jump(&cfg, visit_landing, search);
	for (size_t i = 0; depth && !is_unwinder && i < cfg.call_count; i++)
		if (cfg.calls[i].target)
			search_function(search, cfg.calls[i].target, false, depth - 1);
	cfg_free(&cfg);
}

static bool is_among(const char *name, void *names)
{
	return wordlist_has(names, strview_of(name));
}

static bool is_imported(const struct module *first, const char *names)
{
	for (const struct module *module = first; module; module = module->next)
		if (target_imports(module->target, is_among, (void *)names))
			return true;
	return false;
}

/* A file that keeps such a function to itself was linked with it, and so uses it. */
static uint64_t address_of(const struct target *target, const char *name, bool takes_exports)
{
	struct elf_symbol symbol;

	if (library_symbol(&target->elf, SHT_DYNSYM, name, &symbol))
		return takes_exports || !target_is_library(target) ? symbol.value : 0;
	if (library_symbol(&target->elf, SHT_SYMTAB, name, &symbol) ||
	    (debug_file_has_names(&target->debug) && !target_is_library(target) &&
	     library_symbol(&target->debug.elf, SHT_SYMTAB, name, &symbol)))
		return symbol.value;
	return 0;
}

/* Returns whether any module has one of these functions. */
static bool search_names(struct landing_search *search, struct module *first, const char *names)
{
	bool takes_exports = is_imported(first, names), is_found = false;

	for (struct strview word; (word = strview_next_word(&names)).length;) {
		AUTOFREE char *name = xasprintf("%.*s", (int)word.length, word.start);

		for (search->module = first; search->module;
		     search->module = search->module->next) {
			uint64_t address = address_of(search->module->target, name, takes_exports);

			is_found |= address != 0;
			if (address && !strcmp(name, CATCH))
				visit_landing(address, search);
			else if (address)
				search_function(search, address, has_prefix(name, "_Unwind"),
						MAX_DEPTH);
		}
	}
	return is_found;
}

static bool leads_to_setjmp(struct landing_search *search, uint64_t target, uint64_t slot)
{
	struct module *module = search->module;
	uint64_t key = (uintptr_t)module + 1; /* unlike that of a function that was searched */

	if (target && (target < search->plt.lowest || target > search->plt.highest))
		return false;
	if (number_table_get(&search->seen, target | slot, key))
		return false;

	uint64_t own = target ? codemap_stub_slot(module->target, target) : slot;
	const char *name = own ? module_slot_binding(module, own).name : NULL;

	if (name && wordlist_has(SETJMPS, strview_of(name)))
		return true;
	number_table_set(&search->seen, target | slot, key, search);
	return false;
}

static void take_possible_setjmp(uint64_t address, uint64_t target, uint64_t slot, void *context)
{
	struct landing_search *search = context;
	struct module *module = search->module;

	if (!leads_to_setjmp(search, target, slot))
		return;

	struct instruction call;
	struct cfg cfg = { 0 };

	codemap_range(module_map(module), address, &cfg.range);
	cfg_make(&cfg, module_map(module));
	codemap_decode(module->target, address, NULL, &call);
	if (cfg_byte(&cfg, address) == BYTE_STARTS_INSTRUCTION &&
	    cfg_byte(&cfg, address + call.length) == BYTE_STARTS_INSTRUCTION)
		visit_landing(address + call.length, search);
	cfg_free(&cfg);
}

/* Nearly all calls lead elsewhere. Without sections, the PLT may be anywhere. */
static struct address_range plt_of(const struct elf *elf)
{
	struct address_range range = { UINT64_MAX, 0 };
	struct elf_section section;

	for (uint32_t i = 0; elf_section(elf, i, &section); i++) {
		if (!has_prefix(section.name, ".plt"))
			continue;
		if (section.address < range.lowest)
			range.lowest = section.address;
		if (section.address + section.size > range.highest)
			range.highest = section.address + section.size;
	}
	return elf_section_named(elf, ".text", &section) ? range
							 : (struct address_range){ 0, UINT64_MAX };
}

static void search_setjmps(struct landing_search *search, struct module *first)
{
	for (search->module = first; search->module; search->module = search->module->next) {
		const struct target *target = search->module->target;

		if (module_is_libc(search->module) ||
		    !target_imports(target, is_among, (void *)SETJMPS))
			continue;
		search->plt = plt_of(&target->elf);
		module_each_possible_call(search->module, take_possible_setjmp, search);
	}
}

const struct module *landings_each(struct module *first, bool spares_libc,
				   destination_visitor *visit, void *context)
{
	struct landing_search search = { .visit = visit, .context = context };
	struct elf_section section;

	if (spares_libc && is_imported(first, LONGJMPS))
		search_setjmps(&search, first);
	else
		search_names(&search, first, LONGJMPS);
	search_names(&search, first, CATCH);

	bool has_unwinder = search_names(&search, first, THROWS);

	free(search.seen.slots);
	for (const struct module *module = first; !has_unwinder && module; module = module->next)
		if (!target_is_library(module->target) &&
		    elf_section_named(&module->target->elf, ".gcc_except_table", &section))
			return module;
	return NULL;
}
