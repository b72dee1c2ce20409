#include "locate/sparse.h"

#include "support/strview.h"

/* A program may have large arrays of zeros, which a sparse copy turns into holes. */
#define DATA_SECTIONS ".data .rodata .ldata .lrodata"
#define MAX_DATA_HOLES (UINT64_C(4) << 30)

/* Adds the holes among those bytes to a total, unless that has passed `limit`. */
static void add_holes(uint64_t *total, uint64_t limit, const struct mapped_file *file,
		      struct span bytes)
{
	if (bytes.bytes && *total <= limit)
		*total += file_holes(file, (uint64_t)(bytes.bytes - file->contents.bytes),
				     bytes.size, limit - *total);
}

static bool is_plain_data(const struct elf_section *section)
{
	return section->type == SHT_PROGBITS && !(section->flags & SHF_EXECINSTR) &&
	       wordlist_has(DATA_SECTIONS, strview_of(section->name));
}

static bool claims_holes(const struct elf *elf, const struct mapped_file *file)
{
	uint64_t in_data = 0, in_tables = 0, in_segments = 0;
	struct elf_section section;
	struct elf_segment segment;

	add_holes(&in_tables, FILE_MAX_HOLES, file, elf->section_table);
	for (uint32_t i = 0; in_tables <= FILE_MAX_HOLES && elf_section(elf, i, &section); i++) {
		if (is_plain_data(&section))
			add_holes(&in_data, MAX_DATA_HOLES, file, section.contents);
		else
			add_holes(&in_tables, FILE_MAX_HOLES, file, section.contents);
	}
	if (in_tables > FILE_MAX_HOLES || in_data > MAX_DATA_HOLES)
		return true;
	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_LOAD || segment.type == PT_DYNAMIC)
			add_holes(&in_segments, in_data + FILE_MAX_HOLES, file, segment.contents);
	return in_segments > in_data + FILE_MAX_HOLES;
}

const char *sparse_check(const struct elf *elf, const struct mapped_file *file)
{
	return file->may_be_sparse && claims_holes(elf, file)
		       ? "it is sparse, and its sections or segments claim holes of " SPARSE_LIMIT
		       : NULL;
}
