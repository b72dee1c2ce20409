#include "formats/stapsdt.h"

enum { NT_STAPSDT = 3, HEADER_SIZE = 12 };

bool stapsdt_open(struct stapsdt *notes, const struct elf *elf)
{
	struct elf_section section;

	*notes = (struct stapsdt){ .word_size = elf->word_size };
	if (elf_section_named(elf, ".stapsdt.base", &section))
		notes->base = section.address;
	if (!elf_section_named(elf, ".note.stapsdt", &section))
		return false;
	notes->rest = section.contents;
	notes->is_damaged = section.contents.size != section.size;
	return true;
}

static const char *take_string(struct span *bytes)
{
	const char *text = span_string(*bytes, 0);

	if (text)
		*bytes = span_from(*bytes, strlen(text) + 1);
	return text;
}

/* A tool that moves the sections, as prelink does, leaves the notes as they were. */
static bool read_description(struct stapsdt *notes, struct span bytes)
{
	uint64_t words[3]; /* the marker, .stapsdt.base as it was linked, and the semaphore */

	for (unsigned i = 0; i < 3; i++) {
		words[i] = span_uint(bytes, 0, notes->word_size);
		bytes = span_from(bytes, notes->word_size);
	}

	uint64_t shift = notes->base && words[1] ? notes->base - words[1] : 0;

	notes->address = words[0] + shift;
	notes->semaphore = words[2] ? words[2] + shift : 0;
	notes->provider = take_string(&bytes);
	notes->name = take_string(&bytes);
	notes->operands = take_string(&bytes);
	return notes->operands;
}

bool stapsdt_next(struct stapsdt *notes)
{
	while (notes->rest.size && !notes->is_damaged) {
		struct span note = notes->rest;
		uint64_t start = (HEADER_SIZE + (uint64_t)span_u32(note, 0) + 3) / 4 * 4;
		uint64_t size = span_u32(note, 4);
		const char *owner = span_short_string(note, HEADER_SIZE, sizeof("stapsdt"));

		notes->rest = span_from(note, start + (size + 3) / 4 * 4);
		notes->is_damaged = !span_has(note, start, size);
		if (span_u32(note, 8) != NT_STAPSDT || !owner || strcmp(owner, "stapsdt") != 0)
			continue;
		if (read_description(notes, span_slice(note, start, size)))
			return true;
		notes->is_damaged = true;
	}
	return false;
}
