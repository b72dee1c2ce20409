#include "find/symbols.h"

#include <stdlib.h>

#include "support/report.h"

struct symbol_walk {
	const struct symbol_filter *filter;
	target_visitor *visit;
	void *context;
	const struct go_table *go;
	bool has_all_of_go;      /* a table had just one symbol for each, which spares the search */
	uint64_t name_allowance; /* symbols may share a name, but not one long name without end */
};

static const char *offer(struct symbol_walk *walk, struct target_symbol *symbol)
{
	size_t length = symbol->name_length = strlen(symbol->raw.name);

	if (symbol->raw.version)
		length += strlen(symbol->raw.version);
	if (length > TARGET_MAX_NAME)
		return "has a function name longer than the limit of 1 MiB";
	if (length > walk->name_allowance)
		return "is damaged: its function names add up to many times its size";
	walk->name_allowance -= length;
	if (symbol->name_length)
		walk->visit(symbol, walk->context);
	return NULL;
}

static bool is_in_range(const struct address_range *range, uint64_t value)
{
	return !range || value - range->lowest <= range->highest - range->lowest;
}

/* `types` has a bit for each type of symbol. */
static bool has_type(uint8_t info, unsigned types)
{
	return types >> ELF64_ST_TYPE(info) & 1;
}

enum { LABELS = 1 << STT_NOTYPE, IFUNCS = 1 << STT_GNU_IFUNC, FUNCTIONS = 1 << STT_FUNC | IFUNCS };

/* Symbols that pass the filter. Knowing the next few, we can ask for their names ahead. */
struct candidates {
	size_t next_index, go_count /* of all symbols so far, those in Go's code */;
	struct sifted_symbol {
		size_t index;
		uint32_t name_offset;
	} items[256];
};

/* Returns how many it found, or 0 at the end. */
static size_t find_candidates(struct candidates *found, const struct symbol_walk *walk,
			      const struct elf_symbols *table, const struct sieve *sieve)
{
	const struct symbol_filter *filter = walk->filter;
	uint64_t go_start = walk->go->start, go_size = walk->go->end - go_start;
	bool is_by_address = filter->addresses;
	unsigned types = filter->wants_labels ? FUNCTIONS | LABELS : FUNCTIONS;
	size_t count = 0, index = found->next_index, end, go_count = 0;
	struct elf_native_symbol room;

	while (index < table->count && count < COUNT_OF(found->items)) {
		const struct elf_native_symbol *at = elf_native_symbols(table, index, &end, &room);

		for (; index < end; at++, index++) {
			uint64_t value = at->entry.st_value;

			/* The processor's own prefetcher stops at each page. */
			prefetch_ahead(at, 2048);
			if (value - go_start < go_size)
				go_count += has_type(at->entry.st_info, FUNCTIONS | LABELS) &
					    (at->entry.st_size != 0);
			if (!sieve_passes(sieve, is_by_address ? value : at->entry.st_name))
				continue;
			found->items[count] = (struct sifted_symbol){ index, at->entry.st_name };
			count += has_type(at->entry.st_info,
					  is_in_range(filter->range, value) ? types : IFUNCS);
			if (count == COUNT_OF(found->items))
				end = index;
		}
	}
	found->next_index = index;
	found->go_count += go_count;
	return count;
}

static const char *walk_table(struct symbol_walk *walk, const struct elf *elf, uint32_t type)
{
	const struct sieve *addresses = walk->filter->addresses;
	struct elf_symbols table;
	struct target_symbol symbol = { .source = elf };
	const char *err = elf_symbols_open(&table, elf, type);
	struct candidates found;
	struct sieve names;
	uint32_t section = SHN_UNDEF;

	if (!table.count)
		return err;
	sieve_fill(&names, table.strings, &walk->filter->words);
	found.next_index = found.go_count = 0;
	for (size_t count;
	     (count = find_candidates(&found, walk, &table, addresses ? addresses : &names));) {
		for (size_t i = 0; i < count; i++) {
			if (i + LOOK_AHEAD < count)
				prefetch_text((const char *)span_from(
						      table.strings,
						      found.items[i + LOOK_AHEAD].name_offset)
						      .bytes);
			if (!elf_symbol(&table, found.items[i].index, &symbol.raw))
				return "is damaged: a function's name lies outside the string table";
			if (symbol.raw.section == SHN_UNDEF)
				continue;
			/* Most symbols share their section with the one before. */
			if (symbol.raw.section != section &&
			    !elf_section(elf, section = symbol.raw.section, &symbol.section))
				symbol.section.size = 0;
			if ((err = offer(walk, &symbol)))
				return err;
		}
	}
	walk->has_all_of_go |= found.go_count == walk->go->count;
	return NULL;
}

static const char *offer_go_function(struct symbol_walk *walk, const struct target *target,
				     size_t index)
{
	struct go_function function;

	if (!go_table_function(&target->go, index, &function))
		return "is damaged: its Go function table has a bad entry";

	struct target_symbol symbol = {
		.raw = { .name = function.name,
			 .type = STT_FUNC,
			 .binding = STB_GLOBAL,
			 .section = ELF_NO_SECTION,
			 .value = function.address,
			 .size = function.size },
		.source = &target->elf,
	};

	return is_in_range(walk->filter->range, function.address) ? offer(walk, &symbol) : NULL;
}

/*
 * Go's table spells some names otherwise than the symbols do, so it only fills in what strip took.
 * Where that is most of them, it gives every name, as in a file that was stripped in full.
 */
static const char *walk_go_table(struct symbol_walk *walk, const struct target *target)
{
	const struct go_table *go = &target->go;
	bool *is_named = xcalloc(go->count, sizeof(bool));
	size_t named = go_table_mark_named(go, &target->elf, is_named);
	const char *err = NULL;

	if (debug_file_has_names(&target->debug))
		named += go_table_mark_named(go, &target->debug.elf, is_named);
	for (size_t i = 0; !err && named < go->count && i < go->count; i++)
		if (!is_named[i] || named < go->count / 2)
			err = offer_go_function(walk, target, i);
	free(is_named);
	return err;
}

const char *target_sift_symbols(const struct target *target, const struct symbol_filter *filter,
				target_visitor *visit, void *context)
{
	const struct debug_file *debug = &target->debug;
	const char *err = NULL;
	struct symbol_walk walk = { .filter = filter,
				    .visit = visit,
				    .context = context,
				    .go = &target->go,
				    .name_allowance = 4 * target_size(target) + (4 << 20) };

	if (debug_file_has_names(debug))
		err = walk_table(&walk, &debug->elf, SHT_SYMTAB);
	if (err)
		return failure("%s: %s", debug->file.path ? debug->file.path : target->name, err);

	err = walk_table(&walk, &target->elf, SHT_SYMTAB);
	if (!err && target->go.count && !walk.has_all_of_go && !filter->addresses)
		err = walk_go_table(&walk, target);
	if (!err)
		err = walk_table(&walk, &target->elf, SHT_DYNSYM);

	const char *shrinkage = target_check_whole(target);

	if (shrinkage)
		return shrinkage;
	return err ? failure("%s: %s", target->name, err) : NULL;
}

const char *target_each_symbol(const struct target *target, target_visitor *visit, void *context)
{
	return target_sift_symbols(target, &(struct symbol_filter){ 0 }, visit, context);
}

/* A descriptor's first word is the address of the code. */
static uint64_t past_descriptor(const struct target *target, uint64_t address)
{
	uint64_t place = address - target->descriptors.address, offset;

	if (span_has(target->descriptors.contents, place, 8)) {
		uint64_t relocated = target->relocated_descriptors[place / 8];

		return relocated ? relocated : span_u64(target->descriptors.contents, place);
	}
	if (elf_code_offset(&target->elf, address, &offset))
		return address;
	return span_u64(elf_bytes_at(&target->elf, address), 0);
}

/* The section gives a second opinion on the offset, unless it is missing or a debug file's. */
static bool section_agrees(const struct target *target, const struct target_symbol *symbol,
			   const struct entry_point *entry)
{
	const struct elf_section *section = &symbol->section;

	return symbol->source != &target->elf ||
	       entry->address - section->address >= section->size ||
	       entry->offset == entry->address - (section->address - section->offset);
}

bool target_entry_point(const struct target *target, const struct target_symbol *symbol,
			struct entry_point *entry)
{
	const struct elf *elf = &target->elf;
	const struct arch *arch = target->arch;

	*entry = (struct entry_point){ .address = symbol->raw.value };
	if (arch->has_thumb_bit) {
		entry->is_thumb = entry->address & 1;
		entry->address -= entry->is_thumb;
	}
	if (arch->descriptor_section)
		entry->address = past_descriptor(target, entry->address);
	if (arch->local_entry_of_symbol)
		entry->address += arch->local_entry_of_symbol(&symbol->raw);

	entry->is_data = !elf_code_offset(elf, entry->address, &entry->offset);
	if (entry->is_data && !elf_file_offset(elf, entry->address, &entry->offset))
		return false;
	return entry->offset != elf->base && section_agrees(target, symbol, entry);
}

/* Linkers make hidden symbols local, and mold all that are not exported. */
static bool was_global(const struct target_symbol *symbol)
{
	if (symbol->raw.binding != STB_LOCAL || ELF64_ST_VISIBILITY(symbol->raw.other))
		return true;
	return !strchr("$.", *symbol->raw.name) && is_built_with(symbol->source, "mold ");
}

/* Linkers put labels at the ends of sections, and data may share a segment with code. */
bool target_has_code_label(const struct target_symbol *symbol)
{
	const struct elf_section *section = &symbol->section;

	return section->flags & SHF_EXECINSTR &&
	       symbol->raw.value - section->address < section->size && was_global(symbol);
}
