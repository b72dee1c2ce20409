#include "dwarf/cursor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/debugsection.h"
#include "formats/leb.h"
#include "support/search.h"

/* Work is counted in reads. Real files need under a tenth of the limits on work and memory. */
enum { WORK_PER_FILE_BYTE = 64, MEMORY_PER_FILE_BYTE = 128, LEAST_FILE_SIZE = 1 << 18 };
enum { MAX_STRING = 1 << 18, READ_AHEAD = 1 << 14 };
enum { CHEAP_TO_UNPACK = 1 << 20 };

const char *const debug_section_names[DEBUG_SECTIONS] = {
	[DEBUG_INFO] = "info",         [DEBUG_TYPES] = "types",
	[DEBUG_ABBREV] = "abbrev",     [DEBUG_STR] = "str",
	[DEBUG_LINE_STR] = "line_str", [DEBUG_LINE] = "line",
	[DEBUG_ARANGES] = "aranges",   [DEBUG_RANGES] = "ranges",
	[DEBUG_LOC] = "loc",           [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_ADDR] = "addr",         [DEBUG_RNGLISTS] = "rnglists",
	[DEBUG_LOCLISTS] = "loclists",
};

struct debug_block {
	struct debug_block *older;
	uint64_t words[];
};

static struct debug_part *add_part(struct dwarf *dwarf)
{
	struct debug_part **part = list_add(dwarf, &dwarf->parts, sizeof(void *));

	return *part = dwarf_allocate(dwarf, sizeof(**part));
}

struct dwarf *dwarf_open(const struct dwarf_sources *sources)
{
	struct dwarf *dwarf = xcalloc(1, sizeof(*dwarf));

	dwarf->sources = *sources;
	dwarf->program = sources->program;
	dwarf->go = sources->go;
	dwarf->arch = arch_of(sources->program);
	dwarf->cfi = (struct cfi){ .program = sources->program, .debug = sources->debug };
	dwarf->no_unit.dwarf = dwarf;
	dwarf->file_size = (uint64_t)sources->debug->file.size + LEAST_FILE_SIZE;
	while (dwarf->parts.count < DEBUG_FIRST_SPLIT / DEBUG_SECTIONS)
		add_part(dwarf);
	return dwarf;
}

void dwarf_close(struct dwarf *dwarf)
{
	if (!dwarf)
		return;
	for (unsigned i = 0; i < DEBUG_FIRST_SPLIT; i++)
		unpack_free(&dwarf_part(dwarf, i)->sections[i % DEBUG_SECTIONS].data);
	for (size_t i = 0; i < dwarf->unpacked.count; i++)
		unpack_free((struct unpacking *)dwarf->unpacked.items + i);
	cfi_free(&dwarf->cfi);
	for (struct debug_block *block; (block = dwarf->blocks); free(block))
		dwarf->blocks = block->older;
	free(dwarf->by_number.slots);
	pool_free(&dwarf->pool);
	free(dwarf);
}

void dwarf_begin(struct dwarf *dwarf)
{
	if (!dwarf->damage)
		dwarf->work_left = WORK_PER_FILE_BYTE * (int64_t)dwarf->file_size;
}

const char *dwarf_end(struct dwarf *dwarf)
{
	const char *refusal = dwarf->refusal;

	dwarf->refusal = dwarf->damage;
	errno = dwarf->error;
	return refusal;
}

static void give_up(struct dwarf *dwarf, const char *cause)
{
	if (!cause || dwarf->damage)
		return;
	dwarf->refusal = dwarf->damage = cause;
	dwarf->error = EINVAL;
	dwarf->work_left = 0;
}

void dwarf_damaged(struct dwarf *dwarf)
{
	give_up(dwarf, DAMAGED_DWARF);
}

void dwarf_refuse(struct dwarf *dwarf, int error, const char *cause)
{
	if (dwarf->refusal)
		return;
	dwarf->refusal = cause;
	dwarf->error = error;
}

static void check_memory(struct dwarf *dwarf)
{
	if (dwarf->memory / MEMORY_PER_FILE_BYTE > dwarf->file_size)
		dwarf_damaged(dwarf);
}

void *dwarf_allocate(struct dwarf *dwarf, size_t size)
{
	struct debug_block *block = xcalloc(1, sizeof(*block) + size);

	dwarf->memory += size;
	check_memory(dwarf);
	block->older = dwarf->blocks;
	dwarf->blocks = block;
	return block->words;
}

void *list_add(struct dwarf *dwarf, struct debug_list *list, size_t size)
{
	size_t used = list->count * size;

	if (!(list->count & (list->count - 1))) {
		void *items = dwarf_allocate(dwarf, used ? 2 * used : size);

		list->items = used ? memcpy(items, list->items, used) : items;
	}
	list->count++;
	return (char *)list->items + used;
}

static int by_keys(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;
	unsigned i = 0;

	while (i < 2 && a[i] == b[i])
		i++;
	return compare_numbers(a[i], b[i]);
}

void list_sort(struct debug_list *list, size_t size)
{
	if (list->count)
		qsort(list->items, list->count, size, by_keys);
}

bool dwarf_is_in(const struct elf *elf)
{
	struct elf_section section;

	return debug_section_find(elf, debug_section_names[DEBUG_INFO], &section);
}

void dwarf_allow_for(struct dwarf *dwarf, uint64_t size)
{
	dwarf->file_size += size;
	if (!dwarf->damage)
		dwarf->work_left += WORK_PER_FILE_BYTE * (int64_t)size;
}

struct span dwarf_unpack(struct dwarf *dwarf, const struct elf *elf,
			 const struct elf_section *section)
{
	struct unpacking data = { 0 };

	give_up(dwarf, debug_section_read(&data, elf, section));
	if (data.stream) {
		/* Many sections may claim the same bytes. */
		dwarf->memory += data.size;
		*(struct unpacking *)list_add(dwarf, &dwarf->unpacked, sizeof(data)) = data;
		check_memory(dwarf);
	}
	return data.plain;
}

unsigned dwarf_add_part(struct dwarf *dwarf, struct split_file *split, const struct span *sections)
{
	struct debug_part *part = add_part(dwarf);

	part->split = split;
	for (unsigned i = 0; i < DEBUG_SECTIONS; i++)
		part->sections[i] = (struct debug_section){
			.data = { .plain = sections[i], .size = sections[i].size }, .is_open = true
		};
	return (unsigned)(dwarf->parts.count - 1) * DEBUG_SECTIONS;
}

static const char *open_section(struct unpacking *data, const struct elf *elf, const char *name)
{
	struct elf_section section;

	if (!elf)
		return "its dwz file is missing";
	return name && debug_section_find(elf, name, &section)
		       ? debug_section_open(data, elf, &section)
		       : NULL;
}

uint64_t dwarf_position(unsigned section, uint64_t offset)
{
	/* No section has the number 0, so reading there is damage. */
	return offset >> POSITION_SECTION_SHIFT
		       ? 1
		       : (uint64_t)section << POSITION_SECTION_SHIFT | offset;
}

/* A position beyond the last part gets section 0, which is empty. */
static struct debug_section *section_at(const struct dwarf *dwarf, uint64_t position)
{
	uint64_t number = position >> POSITION_SECTION_SHIFT;

	if (number / DEBUG_SECTIONS >= dwarf->parts.count)
		number = 0;
	return &dwarf_part(dwarf, number)->sections[number % DEBUG_SECTIONS];
}

struct debug_section *dwarf_section(struct dwarf *dwarf, uint64_t position)
{
	uint64_t number = position >> POSITION_SECTION_SHIFT;
	struct debug_section *section = section_at(dwarf, position);

	if (!section->is_open && number < DEBUG_FIRST_SPLIT)
		give_up(dwarf, open_section(&section->data,
					    number < DEBUG_COMMON ? dwarf->sources.debug
								  : dwarf->sources.common,
					    debug_section_names[number % DEBUG_SECTIONS]));
	section->is_open = true;
	return section;
}

bool dwarf_has_byte(struct dwarf *dwarf, uint64_t position)
{
	if ((uint32_t)position >= dwarf_section(dwarf, position)->data.size)
		return false;
	return !dwarf->damage;
}

/* A section's checksum comes last, so unpack to the end where that is cheap. */
static const char *unpack_section(struct unpacking *data, uint64_t needed)
{
	bool is_rest_cheap = needed + needed / 4 + CHEAP_TO_UNPACK >= data->size;

	return unpack_until(data, is_rest_cheap ? data->size : needed + READ_AHEAD);
}

/* The section that holds `length` bytes at `position`, unpacked `ahead` bytes further; or NULL. */
static const struct span *reach(struct dwarf *dwarf, uint64_t position, unsigned length,
				unsigned ahead)
{
	struct unpacking *data = &section_at(dwarf, position)->data;
	uint64_t end = (uint64_t)(uint32_t)position + length;

	if (end + ahead > data->plain.size) {
		dwarf_section(dwarf, position);
		if (data->plain.size < data->size)
			give_up(dwarf, unpack_section(data, end + ahead));
	}
	if (--dwarf->work_left > 0 && end <= data->plain.size)
		return &data->plain;
	dwarf_damaged(dwarf);
	return NULL;
}

static uint64_t read_fixed(struct debug_cursor *cursor, unsigned width)
{
	uint64_t position = cursor->at;
	const struct span *bytes = reach(cursor->unit->dwarf, position, width, 0);

	cursor->at += width;
	if (!bytes || !width)
		return 0;
	/* Most reads are of one byte, and its bounds are checked already. */
	return width == 1 ? bytes->bytes[(uint32_t)position]
			  : span_uint(*bytes, (uint32_t)position, width);
}

const char *dwarf_string(struct dwarf *dwarf, uint64_t position)
{
	const struct span *bytes = position ? reach(dwarf, position, 1, MAX_STRING) : NULL;

	return bytes ? span_short_string(*bytes, (uint32_t)position, MAX_STRING) : NULL;
}

unsigned cursor_byte(struct debug_cursor *cursor)
{
	return (unsigned)read_fixed(cursor, 1);
}

static uint64_t read_leb(struct debug_cursor *cursor, bool is_signed)
{
	struct leb leb = { .weight = 1 };

	while (leb_add(&leb, cursor_byte(cursor), is_signed))
		continue;
	return leb.value;
}

uint64_t cursor_leb(struct debug_cursor *cursor)
{
	return read_leb(cursor, false);
}

uint64_t cursor_skip(struct debug_cursor *cursor, uint64_t length)
{
	if (length >> POSITION_SECTION_SHIFT)
		dwarf_damaged(cursor->unit->dwarf);
	cursor->at += length;
	return cursor->at - length;
}

static uint64_t skip_string(struct debug_cursor *cursor)
{
	uint64_t start = cursor->at;

	while (cursor_byte(cursor))
		continue;
	return start;
}

uint64_t cursor_read(struct debug_cursor *cursor, enum read_kind kind)
{
	switch (kind) {
	case READ_NOTHING:
		return 0;
	case READ_ULEB:
	case READ_SLEB:
		return read_leb(cursor, kind == READ_SLEB);
	case READ_ADDRESS:
		return read_fixed(cursor, cursor->unit->address_size);
	case READ_OFFSET:
		return read_fixed(cursor, cursor->unit->offset_size);
	case READ_ADDRESS_INDEX:
		return unit_indexed(cursor->unit, DEBUG_ADDR, cursor_leb(cursor));
	case READ_STRING:
		return skip_string(cursor);
	default:
		return read_fixed(cursor, kind);
	}
}

uint64_t cursor_table_end(struct debug_cursor *cursor)
{
	uint64_t length = read_fixed(cursor, 4);

	cursor->unit->offset_size = 4;
	if (length == UINT32_MAX) {
		cursor->unit->offset_size = 8;
		length = read_fixed(cursor, 8);
	}
	uint64_t end = cursor->at + length;

	if ((length | (end ^ cursor->at)) >> POSITION_SECTION_SHIFT ||
	    !dwarf_has_byte(cursor->unit->dwarf, end - 1))
		dwarf_damaged(cursor->unit->dwarf);
	return end;
}

uint64_t unit_indexed(struct unit *unit, unsigned section, uint64_t index)
{
	unsigned width = section == DEBUG_ADDR ? unit->address_size : unit->offset_size;
	uint64_t base = *unit_base(unit, section);
	/* Addresses need relocating, so they are always in the program. */
	unsigned own = section == DEBUG_ADDR ? section : section + unit->file;
	struct debug_cursor cursor = { unit, dwarf_position(own, base + index * width) };

	/* The top entry may use a base before it gives it, and so is read twice. */
	if (!unit->is_open)
		return 0;
	return read_fixed(&cursor, width) + (section >= DEBUG_RNGLISTS ? base : 0);
}
