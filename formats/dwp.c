/*
 * After a header come a hash table of IDs, the row for each of its slots, a line of section
 * numbers, and two tables with a row for each unit: of offsets, and of sizes.
 */
#include "formats/dwp.h"

enum { COLUMN_COUNT_AT = 4, ROW_COUNT_AT = 8, SLOT_COUNT_AT = 12, HEADER_SIZE = 16 };
enum { ID_SIZE = 8, CELL_SIZE = 4, SECTION_NUMBERS = 9, MAX_COLUMNS = 16 };

static const enum dwp_section gnu_sections[SECTION_NUMBERS] = {
	[1] = DWP_INFO, [2] = DWP_TYPES, [3] = DWP_ABBREV, [5] = DWP_LOC, [6] = DWP_STR_OFFSETS,
};

static const enum dwp_section standard_sections[SECTION_NUMBERS] = {
	[1] = DWP_INFO,        [3] = DWP_ABBREV,   [5] = DWP_LOCLISTS,
	[6] = DWP_STR_OFFSETS, [8] = DWP_RNGLISTS,
};

static bool is_standard(struct span index)
{
	return span_u16(index, 0) == 5;
}

uint32_t dwp_slot_count(struct span index)
{
	uint32_t count = span_u32(index, SLOT_COUNT_AT);

	if ((!is_standard(index) && span_u32(index, 0) != 2) || count & (count - 1) ||
	    span_u32(index, COLUMN_COUNT_AT) > MAX_COLUMNS ||
	    !span_has(index, HEADER_SIZE, (uint64_t)count * (ID_SIZE + CELL_SIZE)))
		return 0;
	return count;
}

uint64_t dwp_id_in_slot(struct span index, uint32_t slot)
{
	return span_u64(index, HEADER_SIZE + (uint64_t)slot * ID_SIZE);
}

/* Rows count from 1. */
static uint32_t find_row(struct span index, uint64_t id, uint64_t *work)
{
	uint32_t count = dwp_slot_count(index), slot = (uint32_t)id;
	uint64_t rows = HEADER_SIZE + (uint64_t)count * ID_SIZE;

	for (uint32_t tried = 0; tried < count; tried++, slot += (uint32_t)(id >> 32) | 1) {
		uint32_t row = span_u32(index, rows + (uint64_t)(slot % count) * CELL_SIZE);

		++*work;
		if (!row || dwp_id_in_slot(index, slot % count) == id)
			return row;
	}
	return 0;
}

bool dwp_find(struct span index, uint64_t id, struct dwp_share shares[static DWP_SECTIONS],
	      uint64_t *work)
{
	const enum dwp_section *sections = is_standard(index) ? standard_sections : gnu_sections;
	uint64_t row = find_row(index, id, work), row_count = span_u32(index, ROW_COUNT_AT);
	uint64_t row_size = (uint64_t)span_u32(index, COLUMN_COUNT_AT) * CELL_SIZE;
	struct span cells = span_from(index, HEADER_SIZE + (uint64_t)dwp_slot_count(index) *
								   (ID_SIZE + CELL_SIZE));

	if (!row || row > row_count)
		return false;
	memset(shares, 0, DWP_SECTIONS * sizeof(*shares));
	for (uint64_t at = 0; at < row_size; at += CELL_SIZE) {
		uint32_t number = span_u32(cells, at);

		shares[number < SECTION_NUMBERS ? sections[number] : DWP_OTHER] =
			(struct dwp_share){ span_u32(cells, row * row_size + at),
					    span_u32(cells, (row_count + row) * row_size + at) };
	}
	return true;
}
