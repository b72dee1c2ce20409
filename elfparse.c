#include "elfparse.h"

/* Reads a field that both classes lay out alike; <elf.h> gives its place and width. */
#define FIELD_OF(type, record, field) span_uint(record, offsetof(type, field), WIDTH(type, field))
#define WIDTH(type, field) sizeof(((type *)0)->field)
#define SIZE_OF(elf, kind) ((elf)->word_size == 8 ? sizeof(Elf64_##kind) : sizeof(Elf32_##kind))

enum { VERSION_HIDDEN = 0x8000, IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

/* Each kind of record is a list of these: the whole record, the fields that we read, and END. */
struct record_field {
	uint8_t offset[2], width[2]; /* in ELF32 and in ELF64 */
};

/* clang-format off */
#define WHOLE(kind) { { 0 }, { sizeof(Elf32_##kind), sizeof(Elf64_##kind) } }
#define FIELD(kind, name) { { offsetof(Elf32_##kind, name), offsetof(Elf64_##kind, name) }, \
			    { WIDTH(Elf32_##kind, name), WIDTH(Elf64_##kind, name) } }
#define END { { 0 }, { 0 } }

static const struct record_field header_fields[] = {
	WHOLE(Ehdr), FIELD(Ehdr, e_type), FIELD(Ehdr, e_machine), FIELD(Ehdr, e_entry),
	FIELD(Ehdr, e_flags), FIELD(Ehdr, e_phoff), FIELD(Ehdr, e_phentsize), FIELD(Ehdr, e_phnum),
	FIELD(Ehdr, e_shoff), FIELD(Ehdr, e_shentsize), FIELD(Ehdr, e_shnum),
	FIELD(Ehdr, e_shstrndx), END
}, segment_fields[] = {
	WHOLE(Phdr), FIELD(Phdr, p_type), FIELD(Phdr, p_flags), FIELD(Phdr, p_offset),
	FIELD(Phdr, p_vaddr), FIELD(Phdr, p_filesz), FIELD(Phdr, p_memsz), FIELD(Phdr, p_align), END
}, section_fields[] = {
	WHOLE(Shdr), FIELD(Shdr, sh_name), FIELD(Shdr, sh_type), FIELD(Shdr, sh_flags),
	FIELD(Shdr, sh_addr), FIELD(Shdr, sh_offset), FIELD(Shdr, sh_size), FIELD(Shdr, sh_link),
	FIELD(Shdr, sh_info), END
}, symbol_fields[] = {
	WHOLE(Sym), FIELD(Sym, st_name), FIELD(Sym, st_info), FIELD(Sym, st_other),
	FIELD(Sym, st_shndx), FIELD(Sym, st_value), FIELD(Sym, st_size), END
}, dynamic_fields[] = { WHOLE(Dyn), FIELD(Dyn, d_tag), FIELD(Dyn, d_un), END
}, relocation_fields[] = { WHOLE(Rel), FIELD(Rel, r_offset), FIELD(Rel, r_info), END };
/* clang-format on */

/* Fills in the ELF64 structure of that kind, in our byte order; with zeros if it fails. */
static bool read_record(const struct elf *elf, struct span table, uint64_t index,
			const struct record_field *field, void *out)
{
	bool is_64 = elf->word_size == 8;
	struct span record = span_slice(table, index * field->width[is_64], field->width[is_64]);

	if (record.bytes && elf->is_native)
		return memcpy(out, record.bytes, record.size);
	memset(out, 0, field->width[1]);
	for (size_t width; (width = (++field)->width[1]);) {
		uint64_t value = span_uint(record, field->offset[is_64], field->width[is_64]);

		memcpy((char *)out + field->offset[1],
		       (char *)&value + (IS_BIG_ENDIAN ? 8 - width : 0), width);
	}
	return record.bytes;
}

/* `strings` has been through span_whole_strings(). */
static const char *string_at(struct span strings, uint64_t offset)
{
	return (const char *)span_slice(strings, offset, 1).bytes;
}

/* `offset` is as the headers give it, without `base`. */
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
	if (span_has(file, 0, 2) && memcmp(file.bytes, "#!", 2) == 0)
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
	uint64_t start = header->e_shoff, count = header->e_shnum;
	uint32_t names_index = header->e_shstrndx;
	Elf64_Shdr first;
	bool has_first = read_record(elf, own_bytes(elf, start, SIZE_OF(elf, Shdr)), 0,
				     section_fields, &first);
	struct elf_section names;

	if (!start)
		return NULL;
	/* What does not fit in the header's 16 bits is in section 0. */
	if (!count)
		count = first.sh_size;
	if (names_index == SHN_XINDEX)
		names_index = first.sh_link;
	if (elf->segment_count == PN_XNUM)
		elf->segment_count = first.sh_info;

	elf->section_table = own_bytes(elf, start, count * SIZE_OF(elf, Shdr));
	if (!has_first || count > UINT32_MAX || !elf->section_table.bytes)
		return "is truncated or damaged: its section headers lie past its end";
	if (count && header->e_shentsize != SIZE_OF(elf, Shdr))
		return "is damaged: its section headers have the wrong size";
	elf->section_count = (uint32_t)count;
	if (names_index && elf_section(elf, names_index, &names))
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
						   segment.file_size, segment.flags & PF_X,
						   segment.flags & PF_W };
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
	elf->is_native = class == ELFCLASS64 && file.big_endian == IS_BIG_ENDIAN;
	read_record(elf, file, 0, header_fields, &header);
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
	Elf64_Phdr record;

	if (!read_record(elf, elf->segment_table, index, segment_fields, &record))
		return false;
	*segment = (struct elf_segment){
		.type = record.p_type,
		.flags = record.p_flags,
		.offset = record.p_offset,
		.address = record.p_vaddr,
		.file_size = record.p_filesz,
		.memory_size = record.p_memsz,
		.alignment = record.p_align,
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
	Elf64_Dyn record;

	if (!elf_segment_of_type(elf, PT_DYNAMIC, &dynamic))
		return false;
	while (read_record(elf, dynamic.contents, (*next)++, dynamic_fields, &record) &&
	       record.d_tag != DT_NULL) {
		if ((uint64_t)record.d_tag == tag) {
			*value = record.d_un.d_val;
			return true;
		}
	}
	return false;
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

bool elf_section(const struct elf *elf, uint32_t index, struct elf_section *section)
{
	Elf64_Shdr record;

	if (!read_record(elf, elf->section_table, index, section_fields, &record))
		return false;

	const char *name = string_at(elf->section_names, record.sh_name);

	*section = (struct elf_section){
		.name = name ? name : "",
		.type = record.sh_type,
		.link = record.sh_link,
		.info = record.sh_info,
		.flags = record.sh_flags,
		.address = record.sh_addr,
		.offset = record.sh_offset,
		.size = record.sh_size,
	};
	if (section->type != SHT_NOBITS)
		section->contents = own_bytes(elf, section->offset, section->size);
	section->offset += elf->base;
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

const struct elf_native_symbol *elf_native_symbols(const struct elf_symbols *table, size_t index,
						   size_t *end, struct elf_native_symbol *room)
{
	*end = table->elf->is_native ? table->count : index + 1;
	if (table->elf->is_native)
		return (const struct elf_native_symbol *)table->entries.bytes + index;
	read_record(table->elf, table->entries, index, symbol_fields, room);
	return room;
}

bool elf_symbol(const struct elf_symbols *table, size_t index, struct elf_symbol *symbol)
{
	struct elf_native_symbol room;

	if (index >= table->count)
		return false;

	Elf64_Sym entry = elf_native_symbols(table, index, &(size_t){ 0 }, &room)->entry;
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
	const struct elf *elf = walk->elf;
	size_t size = has_addends ? SIZE_OF(elf, Rela) : SIZE_OF(elf, Rel);
	unsigned symbol_shift = elf->word_size == 8 ? 32 : 8;

	if (table.size > walk->unread)
		return false;
	walk->unread -= table.size;
	for (; table.size >= size; table = span_from(table, size)) {
		Elf64_Rel record;

		read_record(elf, table, 0, relocation_fields, &record);

		struct elf_relocation relocation = {
			.address = record.r_offset,
			.type = (uint32_t)(record.r_info & ((UINT64_C(1) << symbol_shift) - 1)),
			.symbol = (uint32_t)(record.r_info >> symbol_shift),
		};

		relocation.addend = span_uint(has_addends ? span_from(table, SIZE_OF(elf, Rel))
							  : elf_bytes_at(elf, relocation.address),
					      0, elf->word_size);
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
