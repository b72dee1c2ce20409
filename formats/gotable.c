#include "formats/goformat.h"

#include "support/memory.h"
#include "support/search.h"

#define BUILD_INFO_MAGIC "\xff Go buildinf:"

static const struct go_format formats[] = {
	{ 0xfffffffb, 2, 15, 0, 3, 32, false },
	{ 0xfffffffa, 16, 17, 2, 16, 36, false },
	{ 0xfffffff0, 18, 19, 3, 16, 36, true },
	{ 0xfffffff1, 20, UINT8_MAX, 3, 16, 40, true },
};

/* Four bytes in runtime.pcHeader follow the magic; then come words. */
enum { HEADER_QUANTUM = 6, HEADER_WORD_SIZE = 7, HEADER_WORDS = 8 };
enum { HEADER_COUNT = 0, HEADER_TEXT_START = 2 };

enum { OLD_MODULE_FILE_TABLE_WORDS = 3 };

enum { RELOCATION_ADDRESS, RELOCATION_TYPE, RELOCATION_ADDEND, RELOCATION_WORDS };

static struct span relative_relocations(const struct elf *elf)
{
	uint64_t start = 0, count = 0;

	elf_dynamic_value(elf, DT_RELA, &start);
	elf_dynamic_value(elf, DT_RELACOUNT, &count);
	return span_slice(elf_bytes_at(elf, start), 0, count * RELOCATION_WORDS * elf->word_size);
}

static uint64_t relocation_word(const struct go_table *table, size_t index, unsigned column)
{
	unsigned size = table->elf->word_size;

	return span_uint(table->relocations, ((uint64_t)index * RELOCATION_WORDS + column) * size,
			 size);
}

static uint64_t relocated_address(const void *table, size_t index)
{
	return relocation_word(table, index, RELOCATION_ADDRESS);
}

/* lld leaves a relocated word 0. Linkers sort relative relocations by address. */
static uint64_t relative_addend(const struct go_table *table, uint64_t address)
{
	size_t count = table->relocations.size / RELOCATION_WORDS / table->elf->word_size;
	size_t index = search_first(table, count, address, relocated_address);

	return relocated_address(table, index) == address
		       ? relocation_word(table, index, RELOCATION_ADDEND)
		       : 0;
}

static uint64_t address_of(const struct elf *elf, struct span bytes)
{
	uint64_t offset = (uintptr_t)bytes.bytes - (uintptr_t)elf->file.bytes;
	struct elf_segment segment;

	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_LOAD && offset - segment.offset < segment.file_size)
			return offset - segment.offset + segment.address;
	return 0;
}

uint64_t go_pointer(const struct go_table *table, struct span bytes, uint64_t offset)
{
	uint64_t stored = span_uint(bytes, offset, table->elf->word_size);

	if (stored || !bytes.bytes)
		return stored;
	return relative_addend(table, offset + (bytes.bytes == table->functions.bytes
							? table->functions_address
							: address_of(table->elf, bytes)));
}

/* A section; or without section headers, the writable segments as one run of bytes. */
static struct span go_data(const struct elf *elf, const char *section_name)
{
	struct elf_section section;
	struct elf_segment segment;
	uint64_t start = UINT64_MAX, end = 0;

	if (elf_section_named(elf, section_name, &section))
		return section.contents;
	if (!elf_section_named(elf, ".text", &section))
		for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
			if (segment.type == PT_LOAD && segment.flags & PF_W) {
				start = start < segment.offset ? start : segment.offset;
				end = segment.offset + segment.file_size;
			}
	return span_slice(elf->file, start, end - start);
}

struct span go_build_info(const struct elf *elf)
{
	struct span data = go_data(elf, ".go.buildinfo");
	const unsigned char *magic = data.size ? memmem(data.bytes, data.size, BUILD_INFO_MAGIC,
							strlen(BUILD_INFO_MAGIC))
					       : NULL;

	return span_from(data, magic ? (uint64_t)(magic - data.bytes) : UINT64_MAX);
}

static uint64_t header_word(const struct go_table *table, struct span header, unsigned index)
{
	unsigned size = table->elf->word_size;

	return span_uint(header, HEADER_WORDS + (uint64_t)index * size, size);
}

/* Sets the format and the count if `header` is a table's. */
static bool read_header(struct go_table *table, struct span header)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (span_u32(header, 0) != formats[i].magic ||
		    span_u8(header, HEADER_WORD_SIZE) != table->elf->word_size)
			continue;
		table->format = &formats[i];
		table->count = (size_t)header_word(table, header, HEADER_COUNT);
		return true;
	}
	return false;
}

static void find_parts(struct go_table *table, struct span header)
{
	struct span *parts[] = { &table->names, &table->units, &table->files, &table->pc_values,
				 &table->functions };
	unsigned word = table->format->names_word;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		*parts[i] = word ? span_from(header, header_word(table, header, word++)) : header;
	table->names = span_whole_strings(table->names);
	table->quantum = span_u8(header, HEADER_QUANTUM);
	table->functions_address = address_of(table->elf, table->functions);
	table->entry_size = table->format->is_relative ? 4 : table->elf->word_size;
}

/* Column 0 is the function's entry, and column 1 the offset of its record. */
static uint64_t index_offset(const struct go_table *table, size_t index, unsigned column)
{
	uint64_t start = table->format->names_word ? 0 : HEADER_WORDS + table->entry_size;

	return start + ((uint64_t)index * 2 + column) * table->entry_size;
}

static uint64_t entry_at(const struct go_table *table, uint64_t offset)
{
	return table->format->is_relative ? table->text_start + span_u32(table->functions, offset)
					  : go_pointer(table, table->functions, offset);
}

uint64_t go_entry(const struct go_table *table, size_t index)
{
	return entry_at(table, index_offset(table, index, 0));
}

static uint64_t entry_after(const void *table, size_t index)
{
	return go_entry(table, index + 1);
}

size_t go_index_of(const struct go_table *table, uint64_t address)
{
	return search_first(table, table->count - 1, address + 1, entry_after);
}

static uint64_t record_offset(const struct go_table *table, size_t index)
{
	return span_uint(table->functions, index_offset(table, index, 1), table->entry_size);
}

uint64_t go_field(const struct go_table *table, size_t index, uint64_t offset)
{
	return record_offset(table, index) + table->entry_size + offset;
}

uint32_t go_value(const struct go_table *table, size_t index, uint64_t offset)
{
	return span_u32(table->functions, go_field(table, index, offset));
}

/* Whether runtime.moduledata starts here: it points at a table and repeats its count. */
static bool read_module(struct go_table *table, struct span module, struct span *header)
{
	unsigned size = table->elf->word_size;

	*header = elf_bytes_at(table->elf, go_pointer(table, module, 0));
	return module.bytes && read_header(table, *header) &&
	       span_uint(module, (uint64_t)(table->format->module_word + MODULE_COUNT) * size,
			 size) == table->count + 1;
}

static uint32_t half_at(const unsigned char *bytes)
{
	uint32_t half;

	memcpy(&half, bytes, sizeof(half));
	return half;
}

/*
 * runtime.moduledata is what the runtime itself believes. No section or symbol need name it, but
 * it starts with full slices, whose equal lengths and capacities are plain to see.
 */
static struct span find_module(struct go_table *table, struct span data, struct span *header)
{
	enum { MAX_CANDIDATES = 10000 };
	size_t size = table->elf->word_size, low_half = data.big_endian ? size - 4 : 0;
	int candidates = 0;

	for (size_t at = size;
	     data.bytes && at + 4 * size <= data.size && candidates < MAX_CANDIDATES; at += size) {
		/* Equal in any byte order, and read without a call. No length needs more bits. */
		const unsigned char *capacity = data.bytes + at + low_half;
		uint32_t first = half_at(capacity), second = half_at(capacity + 2 * size);

		if (first != half_at(capacity - size) || second != half_at(capacity + 3 * size) ||
		    !first || !second || first == second)
			continue;
		candidates++;
		/* From 1.16 on, a pointer to the header comes before the first slice. */
		for (uint64_t back = 2; back <= 3; back++)
			if (read_module(table, span_from(data, at - back * size), header))
				return span_from(data, at - back * size);
	}
	return span_from(data, UINT64_MAX);
}

/* The runtime's own test at start-up. It fails where a linker has spread the code apart. */
static bool take_base_from_module(struct go_table *table, struct span module)
{
	uint64_t size = table->elf->word_size, word = table->format->module_word;

	if (!table->format->names_word)
		word += OLD_MODULE_FILE_TABLE_WORDS;
	if (table->format->is_relative && !table->text_start)
		table->text_start = go_pointer(table, module, (word + MODULE_TEXT) * size);
	return go_entry(table, 0) == go_pointer(table, module, (word + MODULE_MIN_PC) * size) &&
	       go_entry(table, table->count) ==
		       go_pointer(table, module, (word + MODULE_MAX_PC) * size);
}

static const char *read_table(struct go_table *table, struct span module, struct span header)
{
	const struct elf *elf = table->elf;
	uint64_t offset;

	if (!header.bytes || !read_header(table, header))
		return "its Go function table is missing or of an unknown format";
	find_parts(table, header);
	if (!table->count || table->count >= table->functions.size / 2 / table->entry_size)
		return "its Go function table is damaged";
	/* 0 from 1.26 on. */
	if (table->format->is_relative)
		table->text_start = go_pointer(table, header,
					       HEADER_WORDS + HEADER_TEXT_START * elf->word_size);
	if ((module.bytes && !take_base_from_module(table, module)) ||
	    (table->format->is_relative && !table->text_start) ||
	    !elf_code_offset(elf, go_entry(table, 0), &offset) ||
	    !elf_code_offset(elf, go_entry(table, table->count) - 1, &offset))
		return "cannot tell where the code in its Go function table lies";
	return NULL;
}

void go_table_open(struct go_table *table, const struct elf *elf)
{
	struct elf_section section;
	struct span header, module;

	*table = (struct go_table){ .elf = elf,
				    .arch = arch_of(elf),
				    .relocations = relative_relocations(elf) };
	module = find_module(table,
			     elf_section_named(elf, ".go.module", &section)
				     ? section.contents
				     : go_data(elf, ".noptrdata"),
			     &header);

	bool has_section = elf_section_named(elf, ".gopclntab", &section);

	table->is_go = module.bytes || has_section ||
		       elf_section_named(elf, ".noptrdata", &(struct elf_section){ 0 }) ||
		       go_build_info(elf).bytes;
	if (!module.bytes)
		header = has_section ? section.contents : module;
	if (table->is_go)
		table->err = read_table(table, module, header);
	if (!table->is_go || table->err) {
		table->count = 0;
		return;
	}
	table->module = module;
	table->start = go_entry(table, 0);
	table->end = go_entry(table, table->count);
	table->convention = go_release_convention(table);
}

bool go_table_function(const struct go_table *table, size_t index, struct go_function *function)
{
	if (index >= table->count)
		return false;

	uint64_t record = record_offset(table, index);
	struct span name = span_from(table->names, go_value(table, index, GO_NAME));
	uint64_t start = go_entry(table, index), end = go_entry(table, index + 1);

	function->name = (const char *)name.bytes;
	function->address = start;
	if (table->arch->local_entry_of_code)
		function->address +=
			table->arch->local_entry_of_code(elf_bytes_at(table->elf, start));
	function->size = end - start;
	function->argument_size = go_value(table, index, GO_ARGUMENTS);
	if (function->argument_size > INT32_MAX / 2)
		function->argument_size = 0;
	return name.size && start <= end && entry_at(table, record) == start &&
	       span_has(table->functions, record, table->entry_size + table->format->record_size);
}

bool go_table_function_at(const struct go_table *table, uint64_t address,
			  struct go_function *function)
{
	return table->count && address >= table->start && address < table->end &&
	       go_table_function(table, go_index_of(table, address), function);
}

size_t go_table_mark_named(const struct go_table *table, const struct elf *source, bool *is_named)
{
	struct elf_symbols symbols;
	struct elf_symbol symbol;
	size_t marked = 0;

	elf_symbols_open(&symbols, source, SHT_SYMTAB);
	for (size_t i = 0; i < symbols.count; i++) {
		if (!elf_symbol(&symbols, i, &symbol) || symbol.type != STT_FUNC || !symbol.size)
			continue;

		size_t index = go_index_of(table, symbol.value);

		if (!is_named[index] && go_entry(table, index) == symbol.value) {
			is_named[index] = true;
			marked++;
		}
	}
	return marked;
}
