#include "formats/debugsection.h"

#include "support/strview.h"

enum { MAX_EXPANSION = 128 };

const char *debug_section_name(const struct elf_section *section)
{
	if (!section->contents.size ||
	    (!has_prefix(section->name, ".debug_") && !has_prefix(section->name, ".zdebug_")))
		return NULL;
	return strchr(section->name, '_') + 1;
}

bool debug_section_find(const struct elf *elf, const char *name, struct elf_section *section)
{
	for (uint32_t i = 0; elf_section(elf, i, section); i++) {
		const char *own = debug_section_name(section);

		if (own && strcmp(own, name) == 0)
			return true;
	}
	return false;
}

const char *debug_section_open(struct unpacking *data, const struct elf *elf,
			       const struct elf_section *section)
{
	struct span contents = section->contents;
	unsigned format = UNPACK_ZLIB, header_size = 12;
	uint64_t size;

	if (section->flags & SHF_COMPRESSED) {
		format = span_u32(contents, 0);
		size = span_uint(contents, elf->word_size, elf->word_size);
		header_size = 3 * elf->word_size;
	} else if (section->name[1] == 'z') { /* "ZLIB", and a big-endian size */
		size = span_u64(contents, 4);
		if (!contents.big_endian)
			size = __builtin_bswap64(size);
	} else {
		data->plain = contents;
		data->size = contents.size;
		return NULL;
	}
	if ((format != UNPACK_ZLIB && format != UNPACK_ZSTD) ||
	    size / MAX_EXPANSION > elf->file.size)
		return DAMAGED_DWARF;
	return unpack_start(data, format, span_from(contents, header_size), size);
}

const char *debug_section_read(struct unpacking *data, const struct elf *elf,
			       const struct elf_section *section)
{
	const char *cause = debug_section_open(data, elf, section);

	return cause || data->plain.size == data->size ? cause : unpack_until(data, data->size);
}
