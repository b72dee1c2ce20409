#include "formats/stapsdt.h"

#define OWNER "stapsdt"

enum { NT_STAPSDT = 3 };

bool stapsdt_open(struct stapsdt *notes, const struct elf *elf)
{
	struct elf_section section;

	*notes = (struct stapsdt){ .word_size = elf->word_size };
	if (elf_section_named(elf, ".stapsdt.base", &section))
		notes->base = section.address;
	if (!elf_section_named(elf, ".note.stapsdt", &section))
		return false;
	notes->section = section.contents;
	notes->is_damaged = section.contents.size != section.size;
	return true;
}

static uint64_t take_number(struct stapsdt *notes, unsigned width)
{
	notes->at += width;
	return span_uint(notes->section, notes->at - width, width);
}

static const char *take_string(struct stapsdt *notes)
{
	const char *text = span_string(notes->section, notes->at);

	notes->at += text ? strlen(text) + 1 : notes->section.size;
	return text;
}

/* A tool that moves the sections, as prelink does, leaves the notes as they were. */
static void read_description(struct stapsdt *notes)
{
	notes->address = take_number(notes, notes->word_size);

	uint64_t linked_base = take_number(notes, notes->word_size);
	uint64_t shift = notes->base && linked_base ? notes->base - linked_base : 0;

	notes->address += shift;
	notes->semaphore = take_number(notes, notes->word_size);
	if (notes->semaphore)
		notes->semaphore += shift;
	notes->provider = take_string(notes);
	notes->name = take_string(notes);
	notes->operands = take_string(notes);
}

bool stapsdt_next(struct stapsdt *notes)
{
	while (notes->at < notes->section.size && !notes->is_damaged) {
		uint64_t owner_size = take_number(notes, 4), size = take_number(notes, 4);
		bool is_marker = take_number(notes, 4) == NT_STAPSDT && owner_size == sizeof(OWNER);
		const char *owner =
			is_marker ? span_short_string(notes->section, notes->at, sizeof(OWNER))
				  : NULL;
		uint64_t end = (notes->at += (owner_size + 3) / 4 * 4) + size;

		is_marker = owner && !strcmp(owner, OWNER);
		if (is_marker)
			read_description(notes);
		notes->is_damaged = notes->at > end || end > notes->section.size;
		notes->at = (end + 3) / 4 * 4;
		if (is_marker)
			return !notes->is_damaged;
	}
	return false;
}
