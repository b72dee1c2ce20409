/* ELF32 and ELF64 in both byte orders. Allocates nothing: all results point into the file. */
#ifndef ELFPARSE_H
#define ELFPARSE_H

#include <elf.h>

#include "support/span.h"

enum { ELF_MAX_SEGMENTS = 128, ELF_MAX_VERSIONS = 4096 };

struct elf_segment {
	uint32_t type, flags;
	uint64_t offset, address, file_size, memory_size, alignment;
	struct span contents; /* no bytes if the file lacks them */
};

struct elf {
	struct span file;
	uint64_t base; /* the ELF header's offset in `file`; all offsets that we give include it */
	unsigned word_size; /* 4 or 8 */
	bool is_native;     /* ELF64 in our byte order */
	uint16_t type, machine;
	uint32_t flags;
	uint64_t entry;
	struct span segment_table, section_table, section_names;
	uint32_t segment_count, section_count, load_count;
	/* The PT_LOAD segments that have bytes in the file, decoded once for all lookups. */
	struct elf_load {
		uint64_t address, offset, size;
		bool is_code, is_writable;
	} loads[ELF_MAX_SEGMENTS];
};

struct elf_section {
	const char *name; /* never NULL */
	uint32_t type, link, info;
	uint64_t flags, address, offset, size;
	struct span contents; /* no bytes for SHT_NOBITS or if the file lacks them */
};

/* Returns NULL, or why these bytes are not a whole ELF file. */
const char *elf_parse(struct elf *elf, struct span file);

/* As elf_parse(), for the member of an archive that takes the bytes from `base` on. */
const char *elf_parse_member(struct elf *elf, struct span archive, uint64_t base);

/* These return false when there is no such thing. */
bool elf_segment(const struct elf *elf, uint32_t index, struct elf_segment *segment);
bool elf_segment_of_type(const struct elf *elf, uint32_t type, struct elf_segment *segment);
bool elf_section(const struct elf *elf, uint32_t index, struct elf_section *section);
bool elf_section_named(const struct elf *elf, const char *name, struct elf_section *section);
bool elf_dynamic_value(const struct elf *elf, uint64_t tag, uint64_t *value);

/* For a tag that repeats: searches from entry `*next` on, and advances that. */
bool elf_next_dynamic_value(const struct elf *elf, uint64_t tag, uint64_t *next, uint64_t *value);

/* Between virtual addresses and file offsets, inside executable segments only. */
bool elf_code_offset(const struct elf *elf, uint64_t address, uint64_t *offset);
bool elf_code_address(const struct elf *elf, uint64_t offset, uint64_t *address);

/* As elf_code_offset(), for any segment that is loaded from the file. */
bool elf_file_offset(const struct elf *elf, uint64_t address, uint64_t *offset);

/* The file's bytes from a virtual address to the end of its segment. */
struct span elf_bytes_at(const struct elf *elf, uint64_t address);

struct span elf_build_id(const struct elf *elf);

/* True for a detached debug file, whose code sections hold nothing. */
bool elf_is_debug_only(const struct elf *elf);

struct elf_symbol {
	const char *name;    /* in .symtab it may end in @VERSION or @@VERSION */
	const char *version; /* from .gnu.version, or NULL */
	bool is_default_version;
	uint8_t type, binding, other;
	uint32_t section; /* SHN_UNDEF for an import; ELF_NO_SECTION for SHN_ABS and its like */
	uint64_t value, size;
};

#define ELF_NO_SECTION UINT32_MAX

struct elf_symbols {
	const struct elf *elf;
	struct span entries, strings, extended_sections, version_indexes;
	size_t count;
	size_t version_count; /* names beyond this are never touched, to save page faults */
	const char *version_names[ELF_MAX_VERSIONS];
};

/*
 * Opens SHT_SYMTAB or SHT_DYNSYM; the latter through PT_DYNAMIC if no section holds it.
 * A table that is absent has no symbols. Returns NULL, or what is damaged.
 */
const char *elf_symbols_open(struct elf_symbols *table, const struct elf *elf, uint32_t type);

/* An entry as ELF64 has it, in our byte order, at any address. */
struct __attribute__((packed, may_alias)) elf_native_symbol {
	Elf64_Sym entry;
};

/*
 * For scanning many symbols: the entries from `index`, which is below the count, up to `*end`. If
 * the file's entries need conversion, the result is just one entry, in `room`.
 */
const struct elf_native_symbol *elf_native_symbols(const struct elf_symbols *table, size_t index,
						   size_t *end, struct elf_native_symbol *room);

/* False if there is no such symbol or its name lies outside the string table. */
bool elf_symbol(const struct elf_symbols *table, size_t index, struct elf_symbol *symbol);

struct elf_relocation {
	uint64_t address, addend; /* without an explicit addend, the word stored at the address */
	uint32_t type, symbol;    /* the symbol is an index into SHT_DYNSYM */
};

/*
 * Calls `visit` for each load-time relocation until it returns false: those of PT_DYNAMIC, or of
 * the allocated relocation sections in a static program. Packed (RELR) ones are left out; their
 * addends are the stored words.
 */
void elf_each_relocation(const struct elf *elf,
			 bool (*visit)(const struct elf_relocation *relocation, void *context),
			 void *context);

#endif
