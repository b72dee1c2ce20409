#include "locate/debugfile.h"

#include <errno.h>
#include <stdlib.h>

#include "locate/paths.h"
#include "support/report.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum { MAX_BUILD_ID = 64 }; /* a longer one is still compared, but names no file */

struct debug_link {
	const char *name; /* or NULL */
	uint32_t crc;
};

static struct debug_link debug_link_of(const struct elf *elf)
{
	struct elf_section section;
	struct debug_link link = { 0 };

	if (elf_section_named(elf, ".gnu_debuglink", &section))
		link.name = span_string(section.contents, 0);
	if (link.name && (!*link.name || strchr(link.name, '/')))
		link.name = NULL;
	if (link.name)
		link.crc = span_u32(section.contents, (strlen(link.name) + 4) / 4 * 4);
	return link;
}

static bool is_linked(const struct elf *elf, struct span contents)
{
	struct debug_link link = debug_link_of(elf);
	uint32_t table[256], crc = UINT32_MAX;

	if (!link.name)
		return false;
	for (uint32_t byte = 0; byte < COUNT_OF(table); byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	for (size_t i = 0; i < contents.size; i++)
		crc = crc >> 8 ^ table[(crc ^ contents.bytes[i]) & 0xff];
	return ~crc == link.crc;
}

static bool is_equal(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || !memcmp(a.bytes, b.bytes, a.size));
}

static bool next_code_section(const struct elf *elf, uint32_t *index, struct elf_section *section)
{
	while (elf_section(elf, (*index)++, section))
		if (section->flags & SHF_EXECINSTR && section->size)
			return true;
	return false;
}

/* Where the real file has lost its section headers, its segments must hold the code. */
static bool has_same_layout(const struct elf *elf, const struct elf *debug)
{
	struct elf_section ours, theirs;
	uint32_t our_index = 0, their_index = 0;
	bool has_sections = next_code_section(elf, &(uint32_t){ 0 }, &ours), has_code = false;
	uint64_t offset;

	while (next_code_section(debug, &their_index, &theirs)) {
		has_code =
			has_sections
				? next_code_section(elf, &our_index, &ours) &&
					  ours.address == theirs.address && ours.size == theirs.size
				: elf_code_offset(elf, theirs.address + theirs.size - 1, &offset);
		if (!has_code)
			return false;
	}
	return has_code && elf->entry == debug->entry;
}

static bool has_same_code(const struct elf *elf, const struct elf *twin)
{
	struct elf_section section;
	uint64_t total = 0;

	for (uint32_t index = 0; next_code_section(twin, &index, &section);) {
		struct span ours = span_slice(elf_bytes_at(elf, section.address), 0, section.size);

		/* Sections that overlap could make us compare the file many times over. */
		total += ours.size;
		if (total > elf->file.size || !is_equal(ours, section.contents))
			return false;
	}
	return true;
}

/*
 * Maps `path`, and returns NULL unless it is unusable or provably of another build.
 * `is_proven` tells whether anything shows that it is of this one.
 */
static const char *open_candidate(struct debug_file *debug, const struct elf *elf, const char *path,
				  bool *is_proven)
{
	const struct elf *theirs = &debug->elf;
	const char *problem = file_map(&debug->file, path);
	struct elf_symbols symbols;

	if (problem)
		return problem;
	errno = 0;
	problem = elf_parse(&debug->elf, debug->file.contents);
	if (problem)
		return problem;
	if (theirs->machine != elf->machine || theirs->word_size != elf->word_size ||
	    theirs->file.big_endian != elf->file.big_endian)
		return "it is for another architecture";

	struct span our_id = elf_build_id(elf), their_id = elf_build_id(theirs);

	*is_proven = our_id.size && their_id.size;
	if (*is_proven && !is_equal(our_id, their_id))
		return "its build ID is that of another build";
	if (!has_same_layout(elf, theirs))
		return "its code is laid out as in another build";
	problem = elf_symbols_open(&symbols, theirs, SHT_SYMTAB);
	if (problem || !symbols.count)
		return problem ? problem : "it has no symbol table";
	if (!*is_proven && !elf_is_debug_only(theirs)) {
		*is_proven = true;
		if (!has_same_code(elf, theirs))
			return "its code is that of another build";
	}
	*is_proven = *is_proven || is_linked(elf, debug->file.contents);
	return NULL;
}

const char *debug_file_open(struct debug_file *debug, const struct elf *elf, const char *path)
{
	bool is_proven;
	const char *problem = open_candidate(debug, elf, path, &is_proven);

	if (problem) {
		file_unmap(&debug->file);
		return failure("%s: cannot take names from it: %s", path, problem);
	}
	if (!is_proven)
		report_warning("%s: no build ID to compare; trusting it because its layout fits",
			       path);
	return NULL;
}

/* Looks below the process's root and then below ours. Frees `path`. */
static void try_path(struct debug_file *debug, const struct elf *elf,
		     const struct found_file *found, char *path)
{
	char *home_path = *found->root ? path_resolve(found->root, path) : NULL;
	char *candidates[] = { home_path ? format_text("%s%s", found->root, home_path) : NULL,
			       path };

	for (size_t i = !home_path; i < COUNT_OF(candidates) && !debug->file.path; i++) {
		bool is_proven;
		const char *problem = open_candidate(debug, elf, candidates[i], &is_proven);
		bool is_absent = debug->file.path ? file_is_at(&debug->file, found->path)
						  : errno == ENOENT || errno == ENOTDIR;
		bool comes_again = !i && debug->file.path && file_is_at(&debug->file, path);

		if (!problem && !is_proven)
			problem = "its CRC is not the one in the debug link";
		if (problem || is_absent || comes_again)
			file_unmap(&debug->file);
		if (problem && !is_absent && !comes_again)
			report_warning("%s: debug file ignored: %s", candidates[i], problem);
	}
	free(home_path);
	free(candidates[0]);
	free(path);
}

void debug_file_find(struct debug_file *debug, const struct elf *elf,
		     const struct found_file *found)
{
	static const struct {
		char above[sizeof(DEBUG_DIRECTORY)], below[sizeof(".debug/")];
	} link_places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_DIRECTORY, "" } };
	struct span id = elf_build_id(elf);
	struct debug_link link = debug_link_of(elf);
	const char *home = found->home_path;

	if (id.size > 1 && id.size <= MAX_BUILD_ID) {
		char hex[2 * MAX_BUILD_ID + 1];

		for (size_t i = 0; i < id.size; i++)
			snprintf(hex + 2 * i, 3, "%02x", span_u8(id, i));
		try_path(debug, elf, found,
			 format_text(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
	}
	for (size_t i = 0; link.name && !debug->file.path && i < COUNT_OF(link_places); i++)
		try_path(debug, elf, found,
			 format_text("%s%.*s%s%s", link_places[i].above,
				     (int)(basename(home) - home), home, link_places[i].below,
				     link.name));
}
