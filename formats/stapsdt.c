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
	notes->section.bytes = section.contents;
	notes->is_damaged = section.contents.size != section.size;
	return true;
}

static const char *take_string(struct scan *scan)
{
	const char *text = span_string(scan->bytes, scan->at);

	scan->at += text ? strlen(text) + 1 : scan->bytes.size;
	return text;
}

/* A tool that moves the sections, as prelink does, leaves the notes as they were. */
static void read_description(struct stapsdt *notes)
{
	uint64_t address = scan_number(&notes->section, notes->word_size);
	uint64_t linked_base = scan_number(&notes->section, notes->word_size);
	uint64_t semaphore = scan_number(&notes->section, notes->word_size);
	uint64_t shift = notes->base && linked_base ? notes->base - linked_base : 0;

	notes->address = address + shift;
	notes->semaphore = semaphore ? semaphore + shift : 0;
	notes->provider = take_string(&notes->section);
	notes->name = take_string(&notes->section);
	notes->operands = take_string(&notes->section);
}

bool stapsdt_next(struct stapsdt *notes)
{
	struct scan *section = &notes->section;
	uint64_t section_size = section->bytes.size;

	while (section->at < section_size && !notes->is_damaged) {
		uint64_t owner_size = scan_number(section, 4);
		uint64_t size = scan_number(section, 4);
		uint64_t type = scan_number(section, 4);
		const unsigned char *owner = scan_slice(section, (owner_size + 3) / 4 * 4).bytes;
		uint64_t end = section->at + size;
		bool is_marker = type == NT_STAPSDT && owner_size == sizeof(OWNER) && owner &&
				 memcmp(owner, OWNER, sizeof(OWNER)) == 0;

		if (is_marker)
			read_description(notes);
		if (section->at > end || end > section_size)
			notes->is_damaged = true;
		section->at = (end + 3) / 4 * 4;
		if (is_marker)
			return !notes->is_damaged;
	}
	return false;
}
