#include "find/modules.h"

#include <limits.h>
#include <stdlib.h>

#include "find/choices.h"
#include "find/ifunc.h"
#include "locate/filelist.h"
#include "locate/library.h"
#include "support/report.h"
#include "support/strview.h"

struct module *modules_add(struct module **first, const struct target *target)
{
	struct module **link = first;

	while (*link && (*link)->target != target)
		link = &(*link)->next;
	if (!*link) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->target = target;
	}
	return *link;
}

static void close_library(struct target *target)
{
	target_close(target);
	free(target);
}

void modules_close(struct module *first)
{
	for (struct module *module = first, *next; module; module = next) {
		next = module->next;
		codemap_close(&module->map);
		got_close(&module->got);
		name_table_free(&module->exports);
		free(module->namesakes);
		if (module->library)
			close_library(module->library);
		free(module);
	}
}

struct code_map *module_map(struct module *module)
{
	if (!module->map.target)
		codemap_open(&module->map, module->target);
	return &module->map;
}

void module_each_code_segment(const struct module *module,
			      void (*visit)(struct span code, uint64_t address, void *context),
			      void *context)
{
	const struct elf *elf = &module->target->elf;
	uint64_t allowance = elf->file.size; /* crafted segments may all overlap */

	for (uint32_t i = 0; i < elf->load_count; i++) {
		struct span code = elf_bytes_at(elf, elf->loads[i].address);

		if (!elf->loads[i].is_code || code.size > allowance)
			continue;
		allowance -= code.size;
		visit(code, elf->loads[i].address, context);
	}
}

struct call_scan {
	const struct target *target;
	call_visitor *visit;
	void *context;
};

static void scan_for_calls(struct span code, uint64_t address, void *context)
{
	const struct call_scan *scan = context;

	scan->target->arch->decoder->each_possible_call(&scan->target->elf, code, address,
							scan->visit, scan->context);
}

void module_each_possible_call(const struct module *module, call_visitor *visit, void *context)
{
	module_each_code_segment(module, scan_for_calls,
				 &(struct call_scan){ module->target, visit, context });
}

/* Takes over `found`, unless the list has that file already. */
static void add_library(struct module *first, struct found_file *found)
{
	const struct target *own = first->target;

	for (struct module *module = first; module; module = module->next) {
		if (file_is_at(&module->target->file, found->path)) {
			module->has_libraries |= found->pid == module->target->found.pid;
			return;
		}
	}

	struct target *library = xcalloc(1, sizeof(*library));
	const char *err = target_open_found(library, found, NULL);

	library->owns_found = true;
	*found = (struct found_file){ 0 };
	if (err || library->arch != own->arch || library->elf.word_size != own->elf.word_size) {
		close_library(library);
		return;
	}

	struct module *module = modules_add(&first, library);

	module->library = library;
	module->has_libraries = true;
}

void modules_load(struct module *first, struct module *module)
{
	enum report_level level = report_level;
	struct file_list beside;

	if (module->has_libraries)
		return;
	module->has_libraries = true;
	file_list_beside(&beside, &module->target->found);
	/* The user did not ask for these files. */
	report_level = REPORT_QUIET;
	for (size_t i = 0; i < beside.count; i++)
		add_library(first, &beside.items[i]);
	report_level = level;
	file_list_free(&beside);
}

bool module_is_libc(const struct module *module)
{
	const char *name = library_soname(&module->target->elf);

	if (!*name)
		name = basename(module->target->found.path);
	return target_is_library(module->target) &&
	       (library_name_fits("libc", name) ||
		wordlist_has_prefix_of(
			"libc.musl- libpthread.so libdl.so librt.so ld-linux ld-musl-", name));
}

static bool has_library(const struct module *first, const char *needed)
{
	for (const struct module *module = first; module; module = module->next)
		if (strcmp(library_soname(&module->target->elf), needed) == 0 ||
		    strcmp(basename(module->target->found.path), basename(needed)) == 0)
			return true;
	return false;
}

bool modules_have_needs_of(const struct module *first, const struct module *module)
{
	const struct elf *elf = &module->target->elf;

	for (uint64_t next = 0, offset; elf_next_dynamic_value(elf, DT_NEEDED, &next, &offset);) {
		const char *needed = span_short_string(library_strings(elf), offset, PATH_MAX);

		if (!needed || !*needed)
			return false;
		/* musl's loader is its libc too, under another name. */
		if (!library_name_fits("libc", needed) && !has_prefix(needed, "libc.musl-") &&
		    !has_library(first, needed))
			return false;
	}
	return true;
}

static const struct got *got_of(struct module *module)
{
	if (!module->has_got)
		got_open(&module->got, &module->target->elf);
	module->has_got = true;
	return &module->got;
}

static void index_exports(struct module *module)
{
	const struct elf_symbols *symbols = &got_of(module)->symbols;
	uint64_t allowance = 4 * target_size(module->target);
	struct elf_symbol symbol;

	module->namesakes = xcalloc(symbols->count, sizeof(*module->namesakes));
	for (uint32_t i = 1; i < symbols->count; i++) {
		if (!elf_symbol(symbols, i, &symbol) || symbol.section == SHN_UNDEF)
			continue;

		size_t length = strlen(symbol.name);

		if (length > allowance)
			return;
		allowance -= length;

		struct name_slot *slot = name_table_add(&module->exports, symbol.name);

		module->namesakes[i] = slot->value;
		slot->value = i;
	}
}

struct slot_follower {
	struct module *module;
	destination_visitor *visit;
	void *context;
};

static void visit_choice(uint64_t offset, void *context)
{
	const struct slot_follower *follower = context;
	uint64_t address;

	if (elf_code_address(&follower->module->target->elf, offset, &address))
		follower->visit(follower->module, address, follower->context);
}

static void follow_resolver(struct slot_follower *follower, uint64_t address)
{
	const struct target *target = follower->module->target;
	struct function function = { .address = address, .name = "", .is_resolver = true };
	struct code_range range;

	if (!elf_code_offset(&target->elf, address, &function.offset))
		return;
	ifunc_resolve(target, &function, 1);
	if (!function.is_resolver) {
		follower->visit(follower->module, function.address, follower->context);
		return;
	}
	codemap_range(module_map(follower->module), address, &range);
	function.size = range.end - address;
	choices_each(target, &function, 1, visit_choice, follower);
}

static void follow_name(struct slot_follower *follower, const struct elf_symbol *wanted)
{
	struct module *module = follower->module;
	struct elf_symbol symbol;

	if (!module->namesakes)
		index_exports(module);

	const struct name_slot *slot = name_table_find(&module->exports, wanted->name);

	for (uint32_t i = slot ? slot->value : 0; i; i = module->namesakes[i]) {
		elf_symbol(&module->got.symbols, i, &symbol);
		if (symbol.version &&
		    (wanted->version ? strcmp(symbol.version, wanted->version) != 0
				     : !symbol.is_default_version))
			continue;
		if (symbol.type == STT_GNU_IFUNC)
			follow_resolver(follower, symbol.value);
		else
			follower->visit(module, symbol.value, follower->context);
		return;
	}
}

static bool is_constant(const struct elf *elf, uint64_t address)
{
	struct elf_segment segment;

	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count; load++)
		if (address - load->address < load->size && !load->is_writable)
			return true;
	return (elf_segment_of_type(elf, PT_GNU_RELRO, &segment) &&
		address - segment.address < segment.memory_size) ||
	       got_section_has(elf, ".got", address);
}

/* `relocation` is the slot's, or NULL. */
static bool is_variable(const struct module *module, uint64_t slot,
			const struct elf_relocation *relocation)
{
	const struct relocation_types *types = &module->target->arch->relocations;
	uint32_t type = relocation ? relocation->type : 0;

	return type != types->irelative && type != types->jump_slot && type != types->global_data &&
	       !is_constant(&module->target->elf, slot);
}

struct slot_binding module_slot_binding(struct module *module, uint64_t slot)
{
	const struct got *got = got_of(module);
	const struct elf_relocation *relocation = got_relocation(got, slot);
	struct slot_binding binding = { 0 };
	struct elf_symbol symbol;

	if (is_variable(module, slot, relocation))
		return binding;
	binding.address = got_value(got, slot);
	if (!relocation)
		return binding;
	binding.is_resolver = relocation->type == module->target->arch->relocations.irelative;
	if (relocation->symbol && elf_symbol(&got->symbols, relocation->symbol, &symbol)) {
		binding.name = symbol.name;
		binding.is_resolver = symbol.type == STT_GNU_IFUNC;
	}
	return binding;
}

enum slot_kind modules_follow_slot(struct module *first, struct module *module, uint64_t slot,
				   destination_visitor *visit, void *context)
{
	const struct got *got = got_of(module);
	const struct elf_relocation *relocation = got_relocation(got, slot);
	const struct relocation_types *types = &module->target->arch->relocations;
	uint32_t type = relocation ? relocation->type : 0;
	struct slot_follower follower = { module, visit, context };
	struct elf_symbol wanted;

	if (is_variable(module, slot, relocation))
		return SLOT_VARIABLE;

	uint64_t value = got_value(got, slot);

	if (type == types->irelative) {
		follow_resolver(&follower, value);
	} else if (!relocation || !relocation->symbol) {
		visit(module, value, context);
	} else if (elf_symbol(&got->symbols, relocation->symbol, &wanted)) {
		modules_load(first, module);
		for (follower.module = first; follower.module;
		     follower.module = follower.module->next)
			follow_name(&follower, &wanted);
		if (wanted.binding == STB_WEAK && wanted.section == SHN_UNDEF)
			return SLOT_OPTIONAL;
	}
	return SLOT_FUNCTION;
}
