#include "formats/cfi.h"

#include <stdlib.h>

#include "formats/debugsection.h"
#include "support/memory.h"
#include "support/search.h"

struct cfi_entry {
	uint64_t start, end, position;
};

/* The linker leaves the entries of discarded code in .debug_frame, at 0 or at a tombstone. */
static void make_index(struct cfi_table *table, const struct elf *program)
{
	struct eh_frame *frame = &table->frame;
	uint64_t offset;

	while (eh_frame_next_entry(frame))
		if (frame->start >= sizeof(Elf32_Ehdr) && frame->start < frame->end &&
		    elf_code_offset(program, frame->start, &offset))
			*(struct cfi_entry *)array_add(&table->entries, &table->count,
						       sizeof(struct cfi_entry)) =
				(struct cfi_entry){ frame->start, frame->end, frame->position };
	sorted_make(table->entries, table->count, sizeof(*table->entries));
	table->is_open = true;
}

static struct eh_frame *seek(struct cfi_table *table, uint64_t address)
{
	const struct cfi_entry *entry =
		sorted_nearest(table->entries, table->count, sizeof(*entry), address);

	if (!entry || address >= entry->end)
		return NULL;
	eh_frame_seek(&table->frame, entry->position);
	return &table->frame;
}

/* No bytes if there is none, or if it is damaged. */
static struct span read_debug_frame(struct cfi *cfi)
{
	const struct elf *elf = cfi->program;
	struct elf_section section;

	if (!debug_section_find(elf, "frame", &section) &&
	    (!(elf = cfi->debug) || !debug_section_find(elf, "frame", &section)))
		return (struct span){ 0 };
	return debug_section_read(&cfi->unpacked, elf, &section) ? (struct span){ 0 }
								 : cfi->unpacked.plain;
}

struct eh_frame *cfi_entry_at(struct cfi *cfi, uint64_t address)
{
	if (!cfi->eh_frame.is_open) {
		eh_frame_open(&cfi->eh_frame.frame, cfi->program);
		make_index(&cfi->eh_frame, cfi->program);
	}

	struct eh_frame *frame = seek(&cfi->eh_frame, address);

	if (frame)
		return frame;
	if (!cfi->debug_frame.is_open) {
		eh_frame_open_debug(&cfi->debug_frame.frame, cfi->program, read_debug_frame(cfi));
		make_index(&cfi->debug_frame, cfi->program);
	}
	return seek(&cfi->debug_frame, address);
}

const struct eh_frame *cfi_row_at(struct cfi *cfi, uint64_t address)
{
	struct eh_frame *frame = cfi_entry_at(cfi, address);

	while (frame && eh_frame_next_row(frame))
		if (address < frame->row_end)
			return frame;
	return NULL;
}

void cfi_free(struct cfi *cfi)
{
	free(cfi->eh_frame.entries);
	free(cfi->debug_frame.entries);
	unpack_free(&cfi->unpacked);
}
