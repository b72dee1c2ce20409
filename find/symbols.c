#include "find/symbols.h"

#include <stdlib.h>

#include "find/tools.h"
#include "support/report.h"

struct symbol_walk {
	const struct sieve_words *words;
	const struct address_sieve *addresses; /* or NULL */
	bool wants_labels;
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

static const char *walk_table(struct symbol_walk *walk, const struct elf *elf, uint32_t type)
{
	struct elf_symbols table;
	struct target_symbol symbol = { .source = elf };
	const char *problem = elf_symbols_open(&table, elf, type);
	struct elf_glance glances[ELF_GLANCES];
	struct sieve sieve;
	uint64_t go_start = walk->go->start, go_size = walk->go->end - go_start;
	size_t next = 0, count, go_count = 0;

	if (!table.count)
		return problem;
	sieve_fill(&sieve, table.strings, walk->words);
	while (!problem && (count = elf_glance_at_functions(&table, &next, glances))) {
		for (const struct elf_glance *at = glances; !problem && at < glances + count;
		     at++) {
			go_count += at->value - go_start < go_size && at->has_size;
			if (!sieve_passes(&sieve, at->name_offset) ||
			    (at->is_label && !walk->wants_labels) ||
			    (walk->addresses && !address_sieve_passes(walk->addresses, at->value)))
				continue;
			/* Every name will be read, and each would be a cache miss. */
			if (!walk->words->count && glances + count - at > LOOK_AHEAD)
				prefetch_text((const char *)span_from(table.strings,
								      at[LOOK_AHEAD].name_offset)
						      .bytes);
			if (!elf_symbol(&table, at->index, &symbol.raw))
				return "is damaged: a function's name lies outside the string table";
			if (symbol.raw.section != SHN_UNDEF)
				problem = offer(walk, &symbol);
		}
	}
	walk->has_all_of_go |= go_count == walk->go->count;
	return problem;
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

	return offer(walk, &symbol);
}

/*
 * Go's table spells some names otherwise than the symbols do, so it only fills in what strip took.
 * Where that is most of them, it gives every name, as in a file that was stripped in full.
 */
static const char *walk_go_table(struct symbol_walk *walk, const struct target *target)
{
	const struct go_table *go = &target->go;
	bool *is_named = allocate(go->count, sizeof(bool));
	size_t named = go_table_mark_named(go, &target->elf, is_named);
	const char *problem = NULL;

	if (debug_file_has_names(&target->debug))
		named += go_table_mark_named(go, &target->debug.elf, is_named);
	for (size_t i = 0; !problem && named < go->count && i < go->count; i++)
		if (!is_named[i] || named < go->count / 2)
			problem = offer_go_function(walk, target, i);
	free(is_named);
	return problem;
}

static const char *walk_all(const struct target *target, struct symbol_walk walk)
{
	const struct debug_file *debug = &target->debug;
	const char *problem = NULL;

	walk.go = &target->go;
	walk.name_allowance = 4 * target_size(target) + (4 << 20);
	if (debug_file_has_names(debug))
		problem = walk_table(&walk, &debug->elf, SHT_SYMTAB);
	if (problem)
		return failure("%s: %s", debug->file.path ? debug->file.path : target->name,
			       problem);

	problem = walk_table(&walk, &target->elf, SHT_SYMTAB);
	if (!problem && target->go.count && !walk.has_all_of_go && !walk.addresses)
		problem = walk_go_table(&walk, target);
	if (!problem)
		problem = walk_table(&walk, &target->elf, SHT_DYNSYM);

	const char *shrinkage = target_check_whole(target);

	if (shrinkage)
		return shrinkage;
	return problem ? failure("%s: %s", target->name, problem) : NULL;
}

static const struct sieve_words no_words;

const char *target_each_symbol(const struct target *target, target_visitor *visit, void *context)
{
	return walk_all(target, (struct symbol_walk){
					.words = &no_words, .visit = visit, .context = context });
}

const char *target_sift_symbols(const struct target *target, const struct sieve_words *words,
				target_visitor *visit, void *context)
{
	return walk_all(target, (struct symbol_walk){ .words = words,
						      .wants_labels = true,
						      .visit = visit,
						      .context = context });
}

void target_each_symbol_at(const struct target *target, const struct address_sieve *addresses,
			   target_visitor *visit, void *context)
{
	(void)walk_all(target, (struct symbol_walk){ .words = &no_words,
						     .addresses = addresses,
						     .visit = visit,
						     .context = context });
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
	struct elf_section section;

	if (symbol->source != &target->elf || symbol->raw.section == ELF_NO_SECTION ||
	    !elf_section(&target->elf, symbol->raw.section, &section) ||
	    entry->address - section.address >= section.size)
		return true;
	return entry->offset == entry->address - (section.address - section.offset);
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
	return !strchr("$.", *symbol->raw.name) && tools_include(symbol->source, "mold ");
}

/* Linkers put labels at the ends of sections, and data may share a segment with code. */
bool target_has_code_label(const struct target_symbol *symbol)
{
	struct elf_section section;

	return elf_section(symbol->source, symbol->raw.section, &section) &&
	       section.flags & SHF_EXECINSTR &&
	       symbol->raw.value - section.address < section.size && was_global(symbol);
}
