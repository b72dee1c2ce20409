#include "find/globals.h"

#include <errno.h>
#include <stdlib.h>

#include "find/codemap.h"
#include "support/hashtable.h"
#include "support/memory.h"
#include "support/search.h"

/* A symbol, in the list of all that have its name. */
struct namesake {
	uint64_t address, size;
	uint32_t next; /* an index plus 1 */
	uint8_t type;
	bool has_searched; /* DWARF, for `variable` */
	uint64_t variable; /* see dwarf_variable_at() */
};

/* A variable that other files can take the place of. */
struct export
{
	uint64_t address; /* comes first, as the key for support/search.h */
	uint64_t size;
};

struct globals {
	const struct target *target;
	struct debuginfo *debuginfo;
	bool has_names, has_exports;
	bool has_locals;         /* or else they were stripped, and any may have shared a name */
	struct name_table names; /* each value is an index plus 1 */
	struct name_table thread_locals;
	struct namesake *namesakes;
	struct export *exports;
	size_t namesake_count, export_count;
	struct number_table slots; /* of the GOT, by the address that they would hold */
	struct code_map map;
};

struct globals *globals_open(const struct target *target, struct debuginfo *debuginfo)
{
	struct globals *globals = xcalloc(1, sizeof(*globals));

	globals->target = target;
	globals->debuginfo = debuginfo;
	return globals;
}

/* A static symbol is a local one, but no section, hidden global, or arm's mark of code or data. */
static bool is_static(const struct elf_symbol *symbol)
{
	return symbol->binding == STB_LOCAL && symbol->type != STT_SECTION &&
	       *symbol->name != '$' && ELF64_ST_VISIBILITY(symbol->other) == STV_DEFAULT;
}

static void index_names(struct globals *globals, const struct elf *elf, uint32_t type)
{
	struct elf_symbols table;
	struct elf_symbol symbol;
	size_t allowance = 4 * (size_t)elf->file.size; /* all symbols may share one long name */
	bool is_in_source = true; /* the linker lists hidden symbols as local too, but apart */

	if (elf_symbols_open(&table, elf, type))
		return;
	for (size_t i = 1; i < table.count; i++) {
		if (!elf_symbol(&table, i, &symbol))
			continue;
		if (symbol.type == STT_FILE)
			is_in_source = *symbol.name;
		if (symbol.section == SHN_UNDEF || symbol.type == STT_FILE)
			continue;
		if (__builtin_sub_overflow(allowance, strlen(symbol.name), &allowance))
			return;
		globals->has_locals |= is_in_source && type == SHT_SYMTAB && is_static(&symbol);

		struct name_slot *slot = name_table_add(
			symbol.type == STT_TLS ? &globals->thread_locals : &globals->names,
			symbol.name);

		*(struct namesake *)array_add(&globals->namesakes, &globals->namesake_count,
					      sizeof(struct namesake)) =
			(struct namesake){ symbol.value, symbol.size, slot->value,
					   .type = symbol.type };
		slot->value = (uint32_t)globals->namesake_count;
	}
}

/* A choice among the symbols of one name. It is ambiguous unless all that pass have one address. */
struct choice {
	struct globals *globals;
	uint32_t first;
	uint64_t address;
	bool is_ambiguous;
};

static void choose(struct choice *choice, uint64_t address)
{
	choice->is_ambiguous |= choice->address && choice->address != address;
	choice->address = address;
}

static void choose_if_referred_to(uint64_t address, void *context)
{
	enum { MAX_NAMESAKES = 256 };
	struct choice *choice = context;
	unsigned count = 0;

	for (uint32_t i = choice->first; i; i = choice->globals->namesakes[i - 1].next) {
		const struct namesake *namesake = &choice->globals->namesakes[i - 1];

		if (++count > MAX_NAMESAKES) {
			choice->is_ambiguous = true;
			return;
		}
		if (address == namesake->address || address - namesake->address < namesake->size)
			choose(choice, namesake->address);
	}
}

/* Returns the code of the function that holds an address, or none once the allowance is spent. */
static struct span code_around(struct choice *choice, uint64_t address, struct code_range *range)
{
	struct code_map *map = &choice->globals->map;

	codemap_range(map, address, range);

	uint64_t size = range->end - range->start;

	return span_slice(elf_bytes_at(&map->target->elf, range->start), 0,
			  range->is_measured && codemap_spend(map, size) ? size : 0);
}

/*
 * If a program exports its globals, a callee without a name is static, and so in the same source
 * file.
 */
static void search_callee(uint64_t call, uint64_t callee, uint64_t slot, void *context)
{
	struct choice *choice = context;
	const struct target *target = choice->globals->map.target;
	struct code_range range;
	uint64_t offset;

	(void)call;
	if (slot || !elf_code_offset(&target->elf, callee, &offset))
		return;

	struct span code = code_around(choice, callee, &range);

	if (range.start == callee && !range.name)
		target->arch->each_reference(&target->elf, code, callee, choose_if_referred_to,
					     choice);
}

/* A source file has one symbol of each name, so the one that its code refers to is meant. */
static void choose_by_code(struct choice *choice, const struct target *target, uint64_t user)
{
	struct code_range range;

	if (!target->arch->each_reference)
		return;
	if (!choice->globals->map.target)
		codemap_open(&choice->globals->map, target);

	struct span code = code_around(choice, user, &range);

	target->arch->each_reference(&target->elf, code, range.start, choose_if_referred_to,
				     choice);
	if (!choice->address && !choice->globals->has_locals && !target_is_library(target))
		target->arch->decoder->each_possible_call(&target->elf, code, range.start,
							  search_callee, choice);
}

/* NULL if the file has no such symbol. */
static const struct name_slot *look_up(struct globals *globals, const char *name)
{
	const struct target *target = globals->target;

	if (!globals->has_names) {
		globals->has_names = true;
		index_names(globals, &target->elf, SHT_DYNSYM);
		index_names(globals, &target->elf, SHT_SYMTAB);
		if (debug_file_has_names(&target->debug))
			index_names(globals, &target->debug.elf, SHT_SYMTAB);
	}
	return name_table_find(&globals->names, name);
}

static struct choice choose_all(struct globals *globals, const struct name_slot *slot)
{
	struct choice all = { globals, .first = slot->value };

	for (uint32_t i = all.first; i && !all.is_ambiguous; i = globals->namesakes[i - 1].next)
		choose(&all, globals->namesakes[i - 1].address);
	return all;
}

const char *globals_find(struct globals *globals, const char *name, uint64_t user,
			 uint64_t *address)
{
	const struct target *target = globals->target;
	const struct name_slot *slot = look_up(globals, name);
	struct dwarf_site site;

	if (!slot)
		return "the file has no such symbol";

	struct choice all = choose_all(globals, slot), used = { globals, .first = slot->value };

	*address = all.address;
	if (!all.is_ambiguous && globals->has_locals)
		return NULL;
	if (!debuginfo_site_at(globals->debuginfo, target, user, &site) && site.scope &&
	    (*address = dwarf_global_address(globals->debuginfo->dwarf, &site, name)))
		return NULL;
	choose_by_code(&used, target, user);
	*address = used.address;
	if (used.address && !used.is_ambiguous)
		return NULL;
	return all.is_ambiguous
		       ? "several symbols have that name"
		       : "the file is stripped, so the name may be that of a static variable";
}

/* Without DWARF, what has the size of an integer is taken for one. */
static void take_untyped(struct dwarf_value *value, uint64_t address, uint64_t size)
{
	*value = (struct dwarf_value){
		.size = size,
		.kind = size <= 8 && size && !(size & (size - 1)) ? DWARF_UNSIGNED
								  : DWARF_AGGREGATE,
		.is_untyped = true,
		.place = { address, .depth = 1, .base = DWARF_ADDRESS },
	};
}

struct import_search {
	struct elf_symbols symbols;
	const char *name;
	uint32_t type;
	uint64_t slot;
};

static bool note_import(const struct elf_relocation *relocation, void *context)
{
	struct import_search *search = context;
	struct elf_symbol symbol;

	if (relocation->type == search->type &&
	    elf_symbol(&search->symbols, relocation->symbol, &symbol) &&
	    symbol.type == STT_OBJECT && !strcmp(symbol.name, search->name))
		search->slot = relocation->address;
	return !search->slot;
}

/* Another file's variable is reached through the GOT. Its size is not known here. */
static bool take_import(const struct target *target, const char *name, struct dwarf_value *value)
{
	struct import_search search = { .name = name,
					.type = target->arch->relocations.global_data };

	if (search.type && !elf_symbols_open(&search.symbols, &target->elf, SHT_DYNSYM))
		elf_each_relocation(&target->elf, note_import, &search);
	if (!search.slot)
		return false;
	take_untyped(value, search.slot, target->elf.word_size);
	value->place.depth++;
	return true;
}

static const char *evaluate(struct globals *globals, const struct name_slot *slot,
			    struct strview members, uint64_t user, struct dwarf_value *value)
{
	struct choice all = choose_all(globals, slot);
	struct namesake *symbol = &globals->namesakes[slot->value - 1];
	const char *cause =
		all.is_ambiguous ? globals_find(globals, slot->name, user, &all.address) : NULL;

	while (!cause && symbol->address != all.address && symbol->next)
		symbol = &globals->namesakes[symbol->next - 1];
	errno = EINVAL;
	if (cause || symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
		return cause ? cause : "is a function, and no variable";
	if (!symbol->has_searched && !debuginfo_open(globals->debuginfo, globals->target))
		symbol->variable = dwarf_variable_at(globals->debuginfo->dwarf, all.address);
	symbol->has_searched = true;
	if (symbol->variable)
		return dwarf_global_value(globals->debuginfo->dwarf, symbol->variable, members,
					  value);
	take_untyped(value, all.address, symbol->size);
	errno = EINVAL;
	return members.length ? "no DWARF describes its members; give an offset, as in +8(NAME):u32"
			      : NULL;
}

/* Go's names hold dots, so the longest start of the path that is a symbol is taken. */
const char *globals_value(struct globals *globals, struct strview path, uint64_t user,
			  struct dwarf_value *value)
{
	AUTOFREE char *name = xasprintf("%.*s", (int)path.length, path.start);

	for (size_t length = path.length; length; length--) {
		struct strview members = strview_from(path, length);

		if (members.length && *members.start != '.' && !strview_has_prefix(members, "->"))
			continue;
		name[length] = '\0';

		const struct name_slot *slot = look_up(globals, name);

		if (slot)
			return evaluate(globals, slot, members, user, value);
		if (!members.length && take_import(globals->target, name, value))
			return NULL;
		errno = ENODATA;
		if (name_table_find(&globals->thread_locals, name))
			return "thread-local, so the kernel cannot find it";
	}
	errno = ENOENT;
	return "the file has no such symbol";
}

static bool is_replaceable(const struct elf_symbol *symbol)
{
	return symbol->section != SHN_UNDEF && symbol->section != ELF_NO_SECTION &&
	       symbol->type == STT_OBJECT && symbol->binding != STB_LOCAL &&
	       ELF64_ST_VISIBILITY(symbol->other) == STV_DEFAULT;
}

struct got_search {
	struct globals *globals;
	struct elf_symbols symbols;
	uint32_t type;
};

static bool note_slot(const struct elf_relocation *relocation, void *context)
{
	struct got_search *search = context;
	struct elf_symbol symbol;

	if (relocation->type != search->type ||
	    !elf_symbol(&search->symbols, relocation->symbol, &symbol) ||
	    !is_replaceable(&symbol) || number_table_get(&search->globals->slots, symbol.value, 0))
		return true;

	uint64_t *slot = xcalloc(1, sizeof(*slot));

	*slot = relocation->address;
	number_table_set(&search->globals->slots, symbol.value, 0, slot);
	return true;
}

static bool binds_to_itself(const struct elf *elf)
{
	uint64_t flags = 0;

	elf_dynamic_value(elf, DT_FLAGS, &flags);
	return flags & DF_SYMBOLIC || elf_dynamic_value(elf, DT_SYMBOLIC, &flags);
}

static void index_exports(struct globals *globals, const struct target *target)
{
	struct got_search search = { globals, .type = target->arch->relocations.global_data };
	struct elf_symbol symbol;

	globals->has_exports = true;
	if (!target_is_library(target) || binds_to_itself(&target->elf) ||
	    elf_symbols_open(&search.symbols, &target->elf, SHT_DYNSYM))
		return;
	for (size_t i = 1; i < search.symbols.count; i++)
		if (elf_symbol(&search.symbols, i, &symbol) && is_replaceable(&symbol))
			*(struct export *)array_add(&globals->exports, &globals->export_count,
						    sizeof(struct export)) =
				(struct export){ symbol.value, symbol.size };
	sorted_make(globals->exports, globals->export_count, sizeof(struct export));
	if (search.type)
		elf_each_relocation(&target->elf, note_slot, &search);
}

static bool is_constant(const struct elf *elf, uint64_t address)
{
	struct elf_segment segment;

	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
		if (address - segment.address < segment.memory_size &&
		    (segment.type == PT_GNU_RELRO ||
		     (segment.type == PT_LOAD && !(segment.flags & PF_W))))
			return true;
	return false;
}

const char *globals_redirect(struct globals *globals, struct dwarf_place *place)
{
	if (place->base != DWARF_ADDRESS || !place->depth)
		return NULL;

	const struct target *target = globals->target;
	uint64_t address = place->number + (uint64_t)place->offsets[0];

	if (!globals->has_exports)
		index_exports(globals, target);

	const struct export *export =
		sorted_nearest(globals->exports, globals->export_count, sizeof(*export), address);

	if (!export || address - export->address >= export->size)
		return NULL;

	const uint64_t *slot = number_table_get(&globals->slots, export->address, 0);

	if (!slot)
		return is_constant(&target->elf, address)
			       ? NULL
			       : "a program may have its own copy of it, and the library has no GOT slot that tells";
	if (place->depth == DWARF_MAX_DEREFERENCES || address - export->address > INT32_MAX)
		return "too far away";
	memmove(&place->offsets[1], place->offsets, place->depth++ * sizeof(*place->offsets));
	place->offsets[0] = 0;
	place->offsets[1] = (int32_t)(address - export->address);
	place->number = *slot;
	return NULL;
}

void globals_close(struct globals *globals)
{
	name_table_free(&globals->names);
	name_table_free(&globals->thread_locals);
	free(globals->namesakes);
	free(globals->exports);
	number_table_free_items(&globals->slots);
	codemap_close(&globals->map);
	free(globals);
}
