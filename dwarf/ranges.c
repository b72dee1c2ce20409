#include "dwarf/ranges.h"

#include "support/search.h"

enum range_kind {
	DW_RLE_end_of_list,
	DW_RLE_base_addressx,
	DW_RLE_startx_endx,
	DW_RLE_startx_length,
	DW_RLE_offset_pair,
	DW_RLE_base_address,
	DW_RLE_start_end,
	DW_RLE_start_length,
	RANGE_KINDS,
};

/* Location lists have this kind too, which no compiler uses. It moves the later ones up by one. */
enum { DW_LLE_default_location = 5 };

static const struct read_pair operands[RANGE_KINDS] = {
	[DW_RLE_base_addressx] = { READ_ADDRESS_INDEX, READ_NOTHING },
	[DW_RLE_startx_endx] = { READ_ADDRESS_INDEX, READ_ADDRESS_INDEX },
	[DW_RLE_startx_length] = { READ_ADDRESS_INDEX, READ_ULEB },
	[DW_RLE_offset_pair] = { READ_ULEB, READ_ULEB },
	[DW_RLE_base_address] = { READ_ADDRESS, READ_NOTHING },
	[DW_RLE_start_end] = { READ_ADDRESS, READ_ADDRESS },
	[DW_RLE_start_length] = { READ_ADDRESS, READ_ULEB },
};

static uint64_t position_of_locations(const struct unit *unit, uint64_t offset)
{
	return dwarf_position(unit->file + (unit->version < 5 ? DEBUG_LOC : DEBUG_LOCLISTS),
			      offset);
}

/* In a split unit, gcc counts from the end of the table's header. */
uint64_t ranges_of_views(struct unit *unit, uint64_t offset)
{
	return position_of_locations(
		unit, offset + (unit_is_split(unit) ? *unit_base(unit, DEBUG_LOCLISTS) : 0));
}

/* Before DWARF 5, a split unit's ranges are in the program. */
static uint64_t position_of_ranges(struct unit *unit, uint64_t offset)
{
	if (unit->version == 5)
		return dwarf_position(unit->file + DEBUG_RNGLISTS, offset);
	return dwarf_position(DEBUG_RANGES,
			      offset +
				      (unit_is_split(unit) ? *unit_base(unit, DEBUG_RNGLISTS) : 0));
}

void ranges_open(struct range_list *list, const struct debug_entry *entry, enum attribute_slot slot)
{
	struct unit *unit = list->cursor.unit = entry->next.unit;

	list->has_locations = slot == ATTR_LOCATION;
	list->base = unit->base_address;
	list->is_single = entry->classes[ATTR_HIGH] && !list->has_locations;
	list->low = entry->values[ATTR_LOW];
	list->high = entry->values[ATTR_HIGH];
	if (entry->classes[ATTR_HIGH] != CLASS_ADDRESS)
		list->high += list->low;
	list->cursor.at = !entry->classes[slot] ? 0
			  : list->has_locations ? position_of_locations(unit, entry->values[slot])
						: position_of_ranges(unit, entry->values[slot]);
}

bool ranges_next(struct range_list *list)
{
	struct debug_cursor *cursor = &list->cursor;
	/* GNU's split locations have the first kinds of DWARF 5, but with a length of 4 bytes. */
	bool is_gnu =
		cursor->unit->version < 5 && list->has_locations && unit_is_split(cursor->unit);
	bool is_old = cursor->unit->version < 5 && !is_gnu, is_single = list->is_single;

	list->is_single = false;
	while (cursor->at) {
		uint64_t kind = is_old ? DW_RLE_start_end : cursor_byte(cursor);

		if (list->has_locations && !is_old && kind >= DW_LLE_default_location)
			kind = kind == DW_LLE_default_location ? RANGE_KINDS : kind - 1;
		if (kind >= (is_gnu ? DW_RLE_offset_pair : RANGE_KINDS)) {
			dwarf_damaged(cursor->unit->dwarf);
			break;
		}
		list->low = cursor_read(cursor, operands[kind].first);
		list->high = cursor_read(cursor, is_gnu && kind == DW_RLE_startx_length
							 ? READ_4
							 : operands[kind].second);
		if (is_old ? !list->low && !list->high : kind == DW_RLE_end_of_list)
			break;
		if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
			list->base = list->low;
		} else if (is_old && !(~list->low << (-8 * cursor->unit->address_size & 63))) {
			list->base = list->high;
		} else {
			if (is_old || kind == DW_RLE_offset_pair) {
				list->low += list->base;
				list->high += list->base;
			} else if (kind == DW_RLE_start_length || kind == DW_RLE_startx_length) {
				list->high += list->low;
			}
			return true;
		}
	}
	return is_single;
}

bool ranges_hold(const struct debug_entry *entry, uint64_t address)
{
	struct range_list list;

	for (ranges_open(&list, entry, ATTR_RANGES); ranges_next(&list);)
		if (list.low == address || (list.low < address && address < list.high))
			return true;
	return false;
}

uint64_t ranges_entry(const struct debug_entry *entry)
{
	uint64_t stated = entry->values[ATTR_ENTRY];
	struct range_list list;

	if (entry->classes[ATTR_ENTRY] == CLASS_ADDRESS)
		return stated;
	ranges_open(&list, entry, ATTR_RANGES);
	return ranges_next(&list) ? list.low + stated : 0;
}

bool dwarf_is_code(const struct dwarf *dwarf, uint64_t address)
{
	uint64_t offset;

	if (address < sizeof(Elf32_Ehdr))
		return false;
	return elf_code_offset(dwarf->program, address, &offset);
}

void range_index_add(struct dwarf *dwarf, struct debug_list *index, uint64_t low, uint64_t high,
		     uint64_t owner)
{
	*(struct owned_range *)list_add(dwarf, index, sizeof(struct owned_range)) =
		(struct owned_range){ low, owner, high };
}

void range_index_add_code(struct debug_list *index, const struct debug_entry *entry)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	struct range_list list;

	for (ranges_open(&list, entry, ATTR_RANGES); ranges_next(&list);)
		if (list.low < list.high && dwarf_is_code(dwarf, list.low))
			range_index_add(dwarf, index, list.low, list.high, entry->position);
}

const struct owned_range *range_index_next(const struct debug_list *index, uint64_t address,
					   const struct owned_range *previous)
{
	const struct owned_range *items = index->items;
	const struct owned_range *last =
		sorted_nearest(items, index->count, sizeof(*items), address);

	if (!last)
		return NULL;

	const struct owned_range *next =
		previous ? previous + 1
			 : items + sorted_below(items, index->count, sizeof(*items), last->low);

	return next <= last && address < next->high ? next : NULL;
}
