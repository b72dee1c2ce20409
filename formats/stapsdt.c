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
	enum { ADDRESS, LINKED_BASE, SEMAPHORE, WORDS };
	uint64_t words[WORDS];

	scan_fields(&notes->section, notes->word_size == 8 ? "888" : "444", words);

	uint64_t shift = notes->base && words[LINKED_BASE] ? notes->base - words[LINKED_BASE] : 0;

	notes->address = words[ADDRESS] + shift;
	notes->semaphore = words[SEMAPHORE] ? words[SEMAPHORE] + shift : 0;
	notes->provider = take_string(&notes->section);
	notes->name = take_string(&notes->section);
	notes->operands = take_string(&notes->section);
}

bool stapsdt_next(struct stapsdt *notes)
{
	enum { OWNER_SIZE, SIZE, TYPE, HEADER_FIELDS };
	struct scan *section = &notes->section;
	uint64_t section_size = section->bytes.size, header[HEADER_FIELDS];

	while (section->at < section_size && !notes->is_damaged) {
		scan_fields(section, "444", header);

		const unsigned char *owner =
			scan_slice(section, (header[OWNER_SIZE] + 3) / 4 * 4).bytes;
		uint64_t end = section->at + header[SIZE];
		bool is_marker = header[TYPE] == NT_STAPSDT &&
				 header[OWNER_SIZE] == sizeof(OWNER) && owner &&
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
