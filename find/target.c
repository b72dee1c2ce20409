#include "find/target.h"

#include <stdlib.h>

#include "support/report.h"

static const char *why_unfit(const struct elf *elf)
{
	struct elf_segment segment;

	if (elf->type == ET_REL)
		return "is an object file; probe the program or library that it is linked into";
	if (elf->type == ET_CORE)
		return "is a core dump; probe the program itself";
	if (elf->type != ET_EXEC && elf->type != ET_DYN)
		return "is neither a program nor a shared library";
	if (elf_is_debug_only(elf))
		return "is a detached debug file; probe the program itself, with -S for this file";
	if (!elf_segment_of_type(elf, PT_LOAD, &segment))
		return "has nothing to load; if it is a debug file, give it to -S";
	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_LOAD && segment.file_size && !segment.contents.bytes)
			return "is truncated or damaged: a segment lies past its end";
	return NULL;
}

static bool note_descriptor(const struct elf_relocation *relocation, void *context)
{
	struct target *target = context;
	uint64_t place = relocation->address - target->descriptors.address;

	if (relocation->type == target->arch->descriptor_relocation &&
	    span_has(target->descriptors.contents, place, 8))
		target->relocated_descriptors[place / 8] = relocation->addend;
	return true;
}

static void open_descriptors(struct target *target)
{
	const char *name = target->arch->descriptor_section;
	struct elf_section section;

	if (!name || !elf_section_named(&target->elf, name, &section))
		return;
	target->descriptors = section;
	target->relocated_descriptors = allocate(section.contents.size / 8, sizeof(uint64_t));
	elf_each_relocation(&target->elf, note_descriptor, target);
}

const char *target_open(struct target *target, const char *file, pid_t pid, const char *symbol_file)
{
	*target = (struct target){ .name = file };

	const char *problem = locate(&target->found, file, pid);

	if (problem)
		return problem;
	if ((problem = file_map(&target->file, target->found.path)) ||
	    (problem = elf_parse(&target->elf, target->file.contents)) ||
	    (problem = why_unfit(&target->elf)))
		return failure("%s: %s", file, problem);

	target->arch = arch_of(&target->elf);
	if (!symbol_file)
		debug_file_find(&target->debug, &target->elf, &target->found);
	else if ((problem = debug_file_open(&target->debug, &target->elf, symbol_file)))
		return problem;
	go_table_open(&target->go, &target->elf);
	open_descriptors(target);
	return NULL;
}

void target_close(struct target *target)
{
	free(target->relocated_descriptors);
	file_unmap(&target->debug.file);
	file_unmap(&target->file);
	found_file_free(&target->found);
}

uint64_t target_size(const struct target *target)
{
	return (uint64_t)target->file.contents.size + target->debug.file.contents.size;
}

const char *target_check_whole(const struct target *target)
{
	if (file_has_shrunk(&target->file) || file_has_shrunk(&target->debug.file))
		return failure("%s: shrank while it was being read; try again", target->name);
	return NULL;
}

const char *target_check_kernel(const struct target *target)
{
	const char *cause = arch_check_kernel(&target->elf);

	return cause ? failure("%s: %s", target->name, cause) : NULL;
}

struct symbol_walk {
	const struct sieve_words *words;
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
			if (!sieve_passes(&sieve, at->name_offset))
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

	if (target->debug.file.path)
		named += go_table_mark_named(go, &target->debug.elf, is_named);
	for (size_t i = 0; !problem && named < go->count && i < go->count; i++)
		if (!is_named[i] || named < go->count / 2)
			problem = offer_go_function(walk, target, i);
	free(is_named);
	return problem;
}

const char *target_each_symbol(const struct target *target, target_visitor *visit, void *context)
{
	return target_sift_symbols(target, &(struct sieve_words){ 0 }, visit, context);
}

const char *target_sift_symbols(const struct target *target, const struct sieve_words *words,
				target_visitor *visit, void *context)
{
	const struct debug_file *debug = &target->debug;
	struct symbol_walk walk = { .words = words,
				    .visit = visit,
				    .context = context,
				    .go = &target->go,
				    .name_allowance = 4 * target_size(target) + (4 << 20) };
	const char *problem = NULL;

	if (debug->file.path)
		problem = walk_table(&walk, &debug->elf, SHT_SYMTAB);
	if (problem)
		return failure("%s: %s", debug->file.path, problem);

	problem = walk_table(&walk, &target->elf, SHT_SYMTAB);
	if (!problem && target->go.count && !walk.has_all_of_go)
		problem = walk_go_table(&walk, target);
	if (!problem)
		problem = walk_table(&walk, &target->elf, SHT_DYNSYM);

	const char *shrinkage = target_check_whole(target);

	if (shrinkage)
		return shrinkage;
	return problem ? failure("%s: %s", target->name, problem) : NULL;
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
	return entry->offset != 0 && section_agrees(target, symbol, entry);
}

bool target_is_stripped(const struct target *target)
{
	struct elf_symbols table;

	elf_symbols_open(&table, &target->elf, SHT_SYMTAB);
	return !table.count && !target->debug.file.path && !target->go.count;
}

bool target_imports(const struct target *target, bool (*wanted)(const char *name, void *context),
		    void *context)
{
	struct elf_symbols table;
	struct elf_symbol symbol;
	size_t allowance = target->file.contents.size;

	elf_symbols_open(&table, &target->elf, SHT_DYNSYM);
	for (size_t i = 1; i < table.count; i++) {
		if (!elf_symbol(&table, i, &symbol) || symbol.section != SHN_UNDEF)
			continue;

		size_t length = strlen(symbol.name);

		if (length > allowance || length > TARGET_MAX_NAME)
			return false;
		allowance -= length;
		if (wanted(symbol.name, context))
			return true;
	}
	return false;
}
