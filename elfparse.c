#include "elfparse.h"

#define SIZE_OF(elf, kind) ((elf)->word_size == 8 ? sizeof(Elf64_##kind) : sizeof(Elf32_##kind))
#define WIDTH_OF(type, field) sizeof(((type *)0)->field)

/* Reads a field of a structure that both classes lay out alike. */
#define FIELD_OF(type, record, field) \
	span_uint(record, offsetof(type, field), WIDTH_OF(type, field))

/* For the other structures, <elf.h> gives each field's place in each class. */
#define PLACE(type, field)                                   \
	{                                                    \
		offsetof(type, field), WIDTH_OF(type, field) \
	}
#define FIELD(kind, field)                                             \
	{                                                              \
		PLACE(Elf32_##kind, field), PLACE(Elf64_##kind, field) \
	}

/* For what runs once for each symbol: a build for size would make each step a call. */
#define HOT __attribute__((flatten))

enum { VERSION_HIDDEN = 0x8000 };

struct elf_field {
	struct field_place {
		uint8_t offset, width;
	} in32, in64;
};

/* The fields that are used. Each list ends with zeros. */
static const struct elf_field header_fields[] = {
	FIELD(Ehdr, e_type),      FIELD(Ehdr, e_machine),  FIELD(Ehdr, e_entry),
	FIELD(Ehdr, e_phoff),     FIELD(Ehdr, e_shoff),    FIELD(Ehdr, e_flags),
	FIELD(Ehdr, e_phentsize), FIELD(Ehdr, e_phnum),    FIELD(Ehdr, e_shentsize),
	FIELD(Ehdr, e_shnum),     FIELD(Ehdr, e_shstrndx), { { 0 }, { 0 } },
};
static const struct elf_field segment_fields[] = {
	FIELD(Phdr, p_type),   FIELD(Phdr, p_flags), FIELD(Phdr, p_offset), FIELD(Phdr, p_vaddr),
	FIELD(Phdr, p_filesz), FIELD(Phdr, p_memsz), FIELD(Phdr, p_align),  { { 0 }, { 0 } },
};
static const struct elf_field section_fields[] = {
	FIELD(Shdr, sh_name), FIELD(Shdr, sh_type),   FIELD(Shdr, sh_flags),
	FIELD(Shdr, sh_addr), FIELD(Shdr, sh_offset), FIELD(Shdr, sh_size),
	FIELD(Shdr, sh_link), FIELD(Shdr, sh_info),   { { 0 }, { 0 } },
};
static const struct elf_field symbol_fields[] = {
	FIELD(Sym, st_name),  FIELD(Sym, st_info), FIELD(Sym, st_other), FIELD(Sym, st_shndx),
	FIELD(Sym, st_value), FIELD(Sym, st_size), { { 0 }, { 0 } },
};

/* Fills in the Elf64 form of the record at `start`, in our byte order. Missing bytes read as 0. */
__attribute__((noinline)) static void convert(const struct elf *elf, const struct span *table,
					      uint64_t start, const struct elf_field *field,
					      void *record, size_t size)
{
	memset(record, 0, size);
	for (; field->in64.width; field++) {
		struct field_place from = elf->word_size == 8 ? field->in64 : field->in32;
		uint64_t value = span_uint(*table, start + from.offset, from.width);
		void *to = (char *)record + field->in64.offset;

		if (field->in64.width == 8)
			*(uint64_t *)to = value;
		else if (field->in64.width == 4)
			*(uint32_t *)to = (uint32_t)value;
		else if (field->in64.width == 2)
			*(uint16_t *)to = (uint16_t)value;
		else
			*(uint8_t *)to = (uint8_t)value;
	}
}

/* For the structures whose fields are all words: Dyn, Rel and Rela. */
static uint64_t nth_word(const struct elf *elf, struct span words, uint64_t index)
{
	return span_uint(words, index * elf->word_size, elf->word_size);
}

/* In a table that span_whole_strings() has cut. */
static const char *string_at(struct span strings, uint64_t offset)
{
	return (const char *)span_slice(strings, offset, 1).bytes;
}

/* By an offset as the headers give it. */
static struct span own_bytes(const struct elf *elf, uint64_t offset, uint64_t size)
{
	return span_slice(span_from(elf->file, elf->base), offset, size);
}

/* Header */

static const char *why_not_elf(struct span file)
{
	struct span start = span_slice(file, 0, file.size < 4096 ? file.size : 4096);

	if (!start.bytes || !start.size)
		return "is empty, not an ELF file";
	if (span_u16(file, 0) == ('#' | '!' << 8))
		return "is a script, not an ELF file; probe its interpreter";
	if (span_has(file, 0, 7) && memcmp(file.bytes, "!<arch>", 7) == 0)
		return "is an archive, not an ELF file; probe the program that it is linked into";
	if (!memchr(start.bytes, 0, start.size) && (memmem(start.bytes, start.size, "GROUP", 5) ||
						    memmem(start.bytes, start.size, "INPUT", 5)))
		return "is a linker script, not an ELF file; probe the library that it names";
	return "is not an ELF file";
}

static const char *parse_section_table(struct elf *elf, const Elf64_Ehdr *header)
{
	uint64_t start = header->e_shoff;
	uint64_t count = header->e_shnum;
	uint64_t names_index = header->e_shstrndx;
	struct span first = own_bytes(elf, start, SIZE_OF(elf, Shdr));
	struct elf_section names;
	Elf64_Shdr zeroth;

	if (!start)
		return NULL;
	/* What does not fit in the header's 16 bits is in section 0. */
	convert(elf, &first, 0, section_fields, &zeroth, sizeof(zeroth));
	if (!count)
		count = zeroth.sh_size;
	if (names_index == SHN_XINDEX)
		names_index = zeroth.sh_link;
	if (elf->segment_count == PN_XNUM)
		elf->segment_count = zeroth.sh_info;

	elf->section_table = own_bytes(elf, start, count * SIZE_OF(elf, Shdr));
	if (!first.bytes || count > UINT32_MAX || !elf->section_table.bytes)
		return "is truncated or damaged: its section headers lie past its end";
	if (count && header->e_shentsize != SIZE_OF(elf, Shdr))
		return "is damaged: its section headers have the wrong size";
	elf->section_count = (uint32_t)count;
	if (names_index && elf_section(elf, (uint32_t)names_index, &names))
		elf->section_names = span_whole_strings(names.contents);
	return NULL;
}

static const char *parse_segment_table(struct elf *elf, const Elf64_Ehdr *header)
{
	struct elf_segment segment;

	if (!elf->segment_count)
		return NULL;
	if (elf->segment_count > ELF_MAX_SEGMENTS)
		return "has more program headers than the limit of 128";
	if (header->e_phentsize != SIZE_OF(elf, Phdr))
		return "is damaged: its program headers have the wrong size";
	elf->segment_table =
		own_bytes(elf, header->e_phoff, elf->segment_count * SIZE_OF(elf, Phdr));
	if (!elf->segment_table.bytes)
		return "is truncated or damaged: its program headers lie past its end";
	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_LOAD && segment.contents.size)
			elf->loads[elf->load_count++] =
				(struct elf_load){ segment.address, segment.offset,
						   segment.file_size, segment.flags & PF_X };
	return NULL;
}

const char *elf_parse(struct elf *elf, struct span file)
{
	return elf_parse_member(elf, file, 0);
}

const char *elf_parse_member(struct elf *elf, struct span archive, uint64_t base)
{
	struct span file = span_from(archive, base);
	uint8_t class = span_u8(file, EI_CLASS), order = span_u8(file, EI_DATA);
	Elf64_Ehdr header;

	*elf = (struct elf){ .base = base, .word_size = class == ELFCLASS64 ? 8 : 4 };
	if (!span_has(file, 0, SELFMAG) || memcmp(file.bytes, ELFMAG, SELFMAG) != 0)
		return why_not_elf(file);
	if (file.size < SIZE_OF(elf, Ehdr))
		return "is truncated: its ELF header is incomplete";
	if ((class != ELFCLASS32 && class != ELFCLASS64) ||
	    (order != ELFDATA2LSB && order != ELFDATA2MSB))
		return "is damaged: its ELF class or byte order is unknown";

	file.big_endian = archive.big_endian = order == ELFDATA2MSB;
	elf->file = archive;
	elf->is_native =
		class == ELFCLASS64 && file.big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	convert(elf, &file, 0, header_fields, &header, sizeof(header));
	elf->type = header.e_type;
	elf->machine = header.e_machine;
	elf->flags = header.e_flags;
	elf->entry = header.e_entry;
	elf->segment_count = header.e_phnum;

	const char *cause = parse_section_table(elf, &header);

	return cause ? cause : parse_segment_table(elf, &header);
}

/* Segments */

bool elf_segment(const struct elf *elf, uint32_t index, struct elf_segment *segment)
{
	uint64_t start = (uint64_t)index * SIZE_OF(elf, Phdr);
	Elf64_Phdr header;

	if (start >= elf->segment_table.size)
		return false;
	convert(elf, &elf->segment_table, start, segment_fields, &header, sizeof(header));
	*segment = (struct elf_segment){
		.type = header.p_type,
		.flags = header.p_flags,
		.offset = header.p_offset,
		.address = header.p_vaddr,
		.file_size = header.p_filesz,
		.memory_size = header.p_memsz,
		.alignment = header.p_align,
	};
	segment->contents = own_bytes(elf, segment->offset, segment->file_size);
	segment->offset += elf->base;
	return true;
}

bool elf_segment_of_type(const struct elf *elf, uint32_t type, struct elf_segment *segment)
{
	for (uint32_t i = 0; elf_segment(elf, i, segment); i++)
		if (segment->type == type)
			return true;
	return false;
}

static const struct elf_load *load_at(const struct elf *elf, uint64_t address, bool must_be_code)
{
	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count; load++)
		if (address - load->address < load->size && (load->is_code || !must_be_code))
			return load;
	return NULL;
}

static bool offset_in(const struct elf_load *load, uint64_t address, uint64_t *offset)
{
	if (load)
		*offset = address - load->address + load->offset;
	return load != NULL;
}

bool elf_code_offset(const struct elf *elf, uint64_t address, uint64_t *offset)
{
	return offset_in(load_at(elf, address, true), address, offset);
}

bool elf_file_offset(const struct elf *elf, uint64_t address, uint64_t *offset)
{
	return offset_in(load_at(elf, address, false), address, offset);
}

bool elf_code_address(const struct elf *elf, uint64_t offset, uint64_t *address)
{
	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count;
	     load++) {
		if (load->is_code && offset - load->offset < load->size) {
			*address = offset - load->offset + load->address;
			return true;
		}
	}
	return false;
}

struct span elf_bytes_at(const struct elf *elf, uint64_t address)
{
	const struct elf_load *load = load_at(elf, address, false);

	if (!load)
		return (struct span){ .big_endian = elf->file.big_endian };
	return span_from(span_slice(elf->file, load->offset, load->size), address - load->address);
}

bool elf_next_dynamic_value(const struct elf *elf, uint64_t tag, uint64_t *next, uint64_t *value)
{
	struct elf_segment dynamic;

	if (!elf_segment_of_type(elf, PT_DYNAMIC, &dynamic))
		return false;
	for (;;) {
		uint64_t word = 2 * (*next)++, found = nth_word(elf, dynamic.contents, word);

		if (found == DT_NULL || (word + 2) * elf->word_size > dynamic.contents.size)
			return false;
		if (found == tag) {
			*value = nth_word(elf, dynamic.contents, word + 1);
			return true;
		}
	}
}

bool elf_dynamic_value(const struct elf *elf, uint64_t tag, uint64_t *value)
{
	return elf_next_dynamic_value(elf, tag, &(uint64_t){ 0 }, value);
}

/* The bytes that a dynamic tag points to. */
static struct span dynamic_table(const struct elf *elf, uint64_t tag)
{
	uint64_t address;

	return elf_dynamic_value(elf, tag, &address) ? elf_bytes_at(elf, address)
						     : (struct span){ 0 };
}

static struct span sized_dynamic_table(const struct elf *elf, uint64_t tag, uint64_t size_tag)
{
	uint64_t size = 0;

	elf_dynamic_value(elf, size_tag, &size);
	return span_slice(dynamic_table(elf, tag), 0, size);
}

/* Sections */

HOT bool elf_section(const struct elf *elf, uint32_t index, struct elf_section *section)
{
	uint64_t start = (uint64_t)index * SIZE_OF(elf, Shdr);
	Elf64_Shdr header;

	if (start >= elf->section_table.size)
		return false;
	if (elf->is_native)
		memcpy(&header, elf->section_table.bytes + start, sizeof(header));
	else
		convert(elf, &elf->section_table, start, section_fields, &header, sizeof(header));

	const char *name = string_at(elf->section_names, header.sh_name);

	section->name = name ? name : "";
	section->type = header.sh_type;
	section->link = header.sh_link;
	section->info = header.sh_info;
	section->flags = header.sh_flags;
	section->address = header.sh_addr;
	section->offset = header.sh_offset + elf->base;
	section->size = header.sh_size;
	section->contents = header.sh_type == SHT_NOBITS
				    ? (struct span){ 0 }
				    : own_bytes(elf, header.sh_offset, header.sh_size);
	return true;
}

bool elf_section_named(const struct elf *elf, const char *name, struct elf_section *section)
{
	for (uint32_t i = 1; elf_section(elf, i, section); i++)
		if (strcmp(section->name, name) == 0)
			return true;
	return false;
}

bool elf_is_debug_only(const struct elf *elf)
{
	struct elf_section section;
	bool has_hollow_code = false;

	for (uint32_t i = 1; elf_section(elf, i, &section); i++) {
		if (!(section.flags & SHF_EXECINSTR) || !section.size)
			continue;
		if (section.type != SHT_NOBITS)
			return false;
		has_hollow_code = true;
	}
	return has_hollow_code;
}

static struct span build_id_in(struct span notes, uint64_t alignment)
{
	uint64_t padding = alignment == 8 ? 7 : 3;

	while (notes.size >= sizeof(Elf32_Nhdr)) {
		uint64_t owner_size = FIELD_OF(Elf32_Nhdr, notes, n_namesz);
		uint64_t size = FIELD_OF(Elf32_Nhdr, notes, n_descsz);
		uint64_t start = (sizeof(Elf32_Nhdr) + owner_size + padding) & ~padding;
		struct span owner = span_slice(notes, sizeof(Elf32_Nhdr), owner_size);

		if (FIELD_OF(Elf32_Nhdr, notes, n_type) == NT_GNU_BUILD_ID && owner.size == 4 &&
		    memcmp(owner.bytes, "GNU", 4) == 0)
			return span_slice(notes, start, size);
		notes = span_from(notes, (start + size + padding) & ~padding);
	}
	return (struct span){ 0 };
}

struct span elf_build_id(const struct elf *elf)
{
	enum { MAX_NOTES_SIZE = 1 << 16 };
	struct elf_section section;
	struct elf_segment segment;
	struct span id = { 0 };

	/* Sections first: a debug file's program headers may describe the original. */
	if (elf_section_named(elf, ".note.gnu.build-id", &section))
		return build_id_in(section.contents, 4);
	for (uint32_t i = 0; !id.size && elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_NOTE && segment.file_size <= MAX_NOTES_SIZE)
			id = build_id_in(segment.contents, segment.alignment);
	return id;
}

/* Symbols */

/* Indexes 0 and 1 mean that a symbol has no version. */
static void name_version(struct elf_symbols *table, uint64_t index, const char *name)
{
	if (index <= VER_NDX_GLOBAL || index >= ELF_MAX_VERSIONS)
		return;
	while (table->version_count <= index)
		table->version_names[table->version_count++] = NULL;
	table->version_names[index] = name;
}

static const char *read_version_names(struct elf_symbols *table, struct span definitions)
{
	while (definitions.size) {
		uint64_t index = FIELD_OF(Elf32_Verdef, definitions, vd_ndx);
		uint64_t next = FIELD_OF(Elf32_Verdef, definitions, vd_next);
		struct span first =
			span_from(definitions, FIELD_OF(Elf32_Verdef, definitions, vd_aux));
		const char *name =
			string_at(table->strings, FIELD_OF(Elf32_Verdaux, first, vda_name));

		if (!first.size || !name)
			return "is damaged: a symbol version has no name";
		if (index >= ELF_MAX_VERSIONS)
			return "has more symbol versions than the limit of 4095";
		name_version(table, index, name);
		if (!next)
			break;
		definitions = span_from(definitions, next);
	}
	return NULL;
}

/* The versions of imports. Both classes lay these records out alike. */
static void read_needed_version_names(struct elf_symbols *table)
{
	struct span library = dynamic_table(table->elf, DT_VERNEED);
	struct span need = span_from(library, FIELD_OF(Elf32_Verneed, library, vn_aux));

	for (int i = 0; need.size && i < ELF_MAX_VERSIONS; i++) {
		uint64_t index = FIELD_OF(Elf32_Vernaux, need, vna_other);
		uint64_t next = FIELD_OF(Elf32_Vernaux, need, vna_next);

		name_version(table, index,
			     string_at(table->strings, FIELD_OF(Elf32_Vernaux, need, vna_name)));
		need = span_from(need, next);
		if (next)
			continue;
		next = FIELD_OF(Elf32_Verneed, library, vn_next);
		if (!next)
			break;
		library = span_from(library, next);
		need = span_from(library, FIELD_OF(Elf32_Verneed, library, vn_aux));
	}
}

/* Without a section, only a hash table tells where the dynamic symbols end. */
static uint64_t dynamic_symbol_count(const struct elf *elf)
{
	struct span hash = dynamic_table(elf, DT_GNU_HASH);

	if (!hash.size) {
		unsigned width = elf->machine == EM_S390 ? elf->word_size : 4;

		return span_uint(dynamic_table(elf, DT_HASH), width, width);
	}

	uint64_t buckets_size = span_u32(hash, 0) * UINT64_C(4), first_hashed = span_u32(hash, 4);
	uint64_t buckets_start = 16 + (uint64_t)span_u32(hash, 8) * elf->word_size;
	struct span buckets = span_slice(hash, buckets_start, buckets_size);
	struct span chains = span_from(hash, buckets_start + buckets_size);
	uint64_t last = 0;

	for (size_t at = 0; at < buckets.size; at += 4)
		if (span_u32(buckets, at) > last)
			last = span_u32(buckets, at);
	if (last < first_hashed)
		return first_hashed;
	/* The lowest bit ends a chain. */
	for (; span_has(chains, (last - first_hashed) * 4, 4); last++)
		if (span_u32(chains, (last - first_hashed) * 4) & 1)
			break;
	return last + 1;
}

static const char *open_from_dynamic(struct elf_symbols *table)
{
	const struct elf *elf = table->elf;
	struct span symbols = dynamic_table(elf, DT_SYMTAB);

	if (!symbols.bytes)
		return NULL;
	table->entries = span_slice(symbols, 0, dynamic_symbol_count(elf) * SIZE_OF(elf, Sym));
	table->strings = span_whole_strings(sized_dynamic_table(elf, DT_STRTAB, DT_STRSZ));
	if (!table->entries.bytes || !table->strings.bytes)
		return "is truncated or damaged: its dynamic symbols lie outside it";
	table->version_indexes = dynamic_table(elf, DT_VERSYM);
	return read_version_names(table, dynamic_table(elf, DT_VERDEF));
}

static const char *open_from_section(struct elf_symbols *table, uint32_t index,
				     const struct elf_section *symbols)
{
	struct elf_section other;
	struct span definitions = { 0 };

	if (!symbols->contents.bytes)
		return "is truncated or damaged: its symbol table lies past its end";
	if (!elf_section(table->elf, symbols->link, &other) || other.type != SHT_STRTAB ||
	    !other.contents.bytes)
		return "is truncated or damaged: the names of its symbols are missing";
	table->entries = symbols->contents;
	table->strings = span_whole_strings(other.contents);

	for (uint32_t i = 1; elf_section(table->elf, i, &other); i++) {
		if (other.type == SHT_SYMTAB_SHNDX && other.link == index)
			table->extended_sections = other.contents;
		else if (other.type == SHT_GNU_versym && other.link == index)
			table->version_indexes = other.contents;
		else if (other.type == SHT_GNU_verdef && symbols->type == SHT_DYNSYM)
			definitions = other.contents;
	}
	return read_version_names(table, definitions);
}

const char *elf_symbols_open(struct elf_symbols *table, const struct elf *elf, uint32_t type)
{
	struct elf_section section = { 0 };
	const char *cause = NULL;
	uint32_t index = 1;

	memset(table, 0, offsetof(struct elf_symbols, version_names));
	table->elf = elf;
	while (elf_section(elf, index, &section) && section.type != type)
		index++;
	if (index < elf->section_count)
		cause = open_from_section(table, index, &section);
	else if (type == SHT_DYNSYM)
		cause = open_from_dynamic(table);
	if (type == SHT_DYNSYM)
		read_needed_version_names(table);
	if (!cause)
		table->count = table->entries.size / SIZE_OF(elf, Sym);
	return cause;
}

/* The index is below the table's count. The largest tables need no conversion. */
static void read_symbol(const struct elf_symbols *table, size_t index, Elf64_Sym *entry)
{
	if (table->elf->is_native)
		memcpy(entry, table->entries.bytes + index * sizeof(*entry), sizeof(*entry));
	else
		convert(table->elf, &table->entries, (uint64_t)index * SIZE_OF(table->elf, Sym),
			symbol_fields, entry, sizeof(*entry));
}

HOT size_t elf_glance_at_functions(const struct elf_symbols *table, size_t *next,
				   struct elf_glance glances[static ELF_GLANCES])
{
	size_t count = 0, index = *next;
	Elf64_Sym entry;

	for (; index < table->count && count < ELF_GLANCES; index++) {
		read_symbol(table, index, &entry);

		unsigned type = ELF64_ST_TYPE(entry.st_info);

		if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE)
			glances[count++] = (struct elf_glance){ .index = index,
								.value = entry.st_value,
								.name_offset = entry.st_name,
								.has_size = entry.st_size != 0,
								.is_label = type == STT_NOTYPE };
	}
	*next = index;
	return count;
}

HOT bool elf_symbol(const struct elf_symbols *table, size_t index, struct elf_symbol *symbol)
{
	Elf64_Sym entry;

	if (index >= table->count)
		return false;
	read_symbol(table, index, &entry);

	uint32_t section = entry.st_shndx;
	unsigned version = span_u16(table->version_indexes, index * 2);
	unsigned version_index = version % VERSION_HIDDEN;

	if (section == SHN_XINDEX)
		section = span_u32(table->extended_sections, index * 4);
	else if (section >= SHN_LORESERVE)
		section = ELF_NO_SECTION;
	*symbol = (struct elf_symbol){
		.name = string_at(table->strings, entry.st_name),
		.version = version_index < table->version_count
				   ? table->version_names[version_index]
				   : NULL,
		.is_default_version = !(version & VERSION_HIDDEN),
		.type = ELF64_ST_TYPE(entry.st_info),
		.binding = ELF64_ST_BIND(entry.st_info),
		.other = entry.st_other,
		.section = section,
		.value = entry.st_value,
		.size = entry.st_size,
	};
	return symbol->name != NULL;
}

/* Relocations */

struct relocation_walk {
	const struct elf *elf;
	bool (*visit)(const struct elf_relocation *relocation, void *context);
	void *context;
	uint64_t unread; /* bounds the work when a damaged file's tables overlap */
};

static bool walk_relocations(struct relocation_walk *walk, struct span table, bool has_addends)
{
	enum { ADDRESS, INFO, ADDEND };
	const struct elf *elf = walk->elf;
	size_t size = (size_t)elf->word_size * (has_addends ? 3 : 2);
	unsigned symbol_shift = elf->word_size == 8 ? 32 : 8;

	if (table.size > walk->unread)
		return false;
	walk->unread -= table.size;
	for (; table.size >= size; table = span_from(table, size)) {
		uint64_t info = nth_word(elf, table, INFO);
		struct elf_relocation relocation = {
			.address = nth_word(elf, table, ADDRESS),
			.type = (uint32_t)(info & ((UINT64_C(1) << symbol_shift) - 1)),
			.symbol = (uint32_t)(info >> symbol_shift),
		};

		relocation.addend =
			has_addends ? nth_word(elf, table, ADDEND)
				    : nth_word(elf, elf_bytes_at(elf, relocation.address), 0);
		if (!walk->visit(&relocation, walk->context))
			return false;
	}
	return true;
}

void elf_each_relocation(const struct elf *elf,
			 bool (*visit)(const struct elf_relocation *relocation, void *context),
			 void *context)
{
	struct relocation_walk walk = { elf, visit, context, elf->file.size };
	struct elf_segment dynamic;
	struct elf_section section;
	uint64_t plt_kind = DT_RELA;

	if (elf_segment_of_type(elf, PT_DYNAMIC, &dynamic)) {
		elf_dynamic_value(elf, DT_PLTREL, &plt_kind);
		if (walk_relocations(&walk, sized_dynamic_table(elf, DT_RELA, DT_RELASZ), true) &&
		    walk_relocations(&walk, sized_dynamic_table(elf, DT_REL, DT_RELSZ), false))
			walk_relocations(&walk, sized_dynamic_table(elf, DT_JMPREL, DT_PLTRELSZ),
					 plt_kind == DT_RELA);
		return;
	}
	for (uint32_t i = 1; elf_section(elf, i, &section); i++)
		if ((section.type == SHT_RELA || section.type == SHT_REL) &&
		    (section.flags & SHF_ALLOC) &&
		    !walk_relocations(&walk, section.contents, section.type == SHT_RELA))
			return;
}
