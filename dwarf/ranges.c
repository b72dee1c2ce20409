#include "dwarf/ranges.h"

#include <stdlib.h>

#include "support/search.h"

enum { RANGE_OFFSETS = 4, RANGE_BASE = 5, RANGE_PAIR = 6, RANGE_KINDS = 8 };

/* By the kind of a range in DWARF 5. One without a second operand sets the base. */
static const char operands[RANGE_KINDS][2] = { "", "x", "xx", "xu", "uu", "a", "aa", "au" };

static void open_list(struct range_list *list, const struct debug_entry *entry, bool has_locations)
{
	struct unit *unit = entry->next.unit;
	unsigned section =
		(unit->version < 5 ? DEBUG_RANGES : DEBUG_RNGLISTS) + (has_locations ? 1U : 0);
	const struct attribute *offset = &entry->at[has_locations ? ATTR_LOCATION : ATTR_RANGES];

	list->cursor.unit = unit;
	list->cursor.at = offset->class ? dwarf_position(section, offset->value) : 0;
	list->base = unit->base_address;
	list->has_locations = has_locations;
	list->is_single = !offset->class && entry->at[ATTR_HIGH].class;
	list->low = entry->at[ATTR_LOW].value;
	list->high = entry->at[ATTR_HIGH].value;
	if (entry->at[ATTR_HIGH].class != CLASS_ADDRESS)
		list->high += list->low;
}

void ranges_open(struct range_list *list, const struct debug_entry *entry)
{
	open_list(list, entry, false);
}

void ranges_open_locations(struct range_list *list, const struct debug_entry *entry)
{
	open_list(list, entry, true);
}

bool ranges_next(struct range_list *list)
{
	struct debug_cursor *cursor = &list->cursor;
	bool is_old = cursor->unit->version < 5, is_single = list->is_single;

	list->is_single = false;
	while (cursor->at) {
		uint64_t kind = is_old ? RANGE_PAIR : cursor_byte(cursor);

		/* Locations have one more kind there, a default, which no compiler uses. */
		if (list->has_locations && !is_old && kind >= RANGE_BASE)
			kind = kind == RANGE_BASE ? RANGE_KINDS : kind - 1;
		if (kind >= RANGE_KINDS) {
			dwarf_damaged(cursor->unit->dwarf);
			break;
		}
		list->low = cursor_read(cursor, operands[kind][0]);
		list->high = cursor_read(cursor, operands[kind][1]);
		if (is_old ? !(list->low | list->high) : !kind)
			break;
		if (!operands[kind][1]) {
			list->base = list->low;
		} else if (is_old && !(~list->low << (-8 * cursor->unit->address_size & 63))) {
			list->base = list->high;
		} else {
			if (is_old || kind == RANGE_OFFSETS) {
				list->low += list->base;
				list->high += list->base;
			} else if (operands[kind][1] == 'u') {
				list->high += list->low;
			}
			return true;
		}
	}
	return is_single;
}

enum contact ranges_contact(const struct debug_entry *entry, uint64_t address)
{
	struct range_list list;
	enum contact contact = CONTACT_NONE;

	for (ranges_open(&list, entry); ranges_next(&list);) {
		if (list.low == address || (list.low < address && address < list.high))
			return CONTACT_INSIDE;
		if (list.high == address)
			contact = CONTACT_AT_END;
	}
	return contact;
}

uint64_t ranges_entry(const struct debug_entry *entry)
{
	const struct attribute *stated = &entry->at[ATTR_ENTRY];
	struct range_list list;

	if (stated->class == CLASS_ADDRESS)
		return stated->value;
	ranges_open(&list, entry);
	return ranges_next(&list) ? list.low + stated->value : 0;
}

bool dwarf_is_code(const struct dwarf *dwarf, uint64_t address)
{
	uint64_t offset;

	return address >= sizeof(Elf32_Ehdr) && elf_code_offset(dwarf->program, address, &offset);
}

void covers_add(struct dwarf *dwarf, struct covers *covers, uint64_t low, uint64_t high,
		uint64_t owner)
{
	covers->items = dwarf_grow(dwarf, covers->items, covers->count, sizeof(*covers->items));
	covers->items[covers->count++] = (struct cover){ low, high, owner };
}

void covers_add_code(struct covers *covers, const struct debug_entry *entry)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	struct range_list list;

	for (ranges_open(&list, entry); ranges_next(&list);)
		if (list.low < list.high && dwarf_is_code(dwarf, list.low))
			covers_add(dwarf, covers, list.low, list.high, entry->position);
}

/* Among equals the first in the file comes last, and so is found first: the linker kept that. */
static int by_low(const void *left, const void *right)
{
	const struct cover *a = left, *b = right;

	return a->low != b->low ? compare_numbers(a->low, b->low)
				: compare_numbers(b->owner, a->owner);
}

void covers_sort(struct covers *covers)
{
	if (covers->count)
		qsort(covers->items, covers->count, sizeof(*covers->items), by_low);
}

static uint64_t low_at(const void *items, size_t index)
{
	return ((const struct cover *)items)[index].low;
}

const struct cover *covers_next(const struct covers *covers, uint64_t address,
				const struct cover *previous)
{
	size_t count = previous ? (size_t)(previous - covers->items)
				: search_first(covers->items, covers->count, address + 1, low_at);

	return count && address < covers->items[count - 1].high ? &covers->items[count - 1] : NULL;
}
