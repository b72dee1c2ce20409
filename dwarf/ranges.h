/* The addresses that entries and locations hold for, and the way back from an address. */
#ifndef DWARF_RANGES_H
#define DWARF_RANGES_H

#include "dwarf/entry.h"

struct range_list {
	struct debug_cursor cursor; /* in a list of locations, at the expression's length */
	uint64_t low, high, base;
	bool has_locations, is_single;
};

/* The position of the views of a list of locations. */
uint64_t ranges_of_views(struct unit *unit, uint64_t offset);

/* `slot` is ATTR_RANGES, for the addresses of the entry, or ATTR_LOCATION. */
void ranges_open(struct range_list *list, const struct debug_entry *entry,
		 enum attribute_slot slot);
bool ranges_next(struct range_list *list);

/*
 * Whether the entry has that address. An empty range counts: gcc gives one to a statement that has
 * no instruction.
 */
bool ranges_hold(const struct debug_entry *entry, uint64_t address);

/* The address where a function or an inlined copy begins, or 0. */
uint64_t ranges_entry(const struct debug_entry *entry);

/* False for what the linker discarded: it leaves 0 or a tombstone. */
bool dwarf_is_code(const struct dwarf *dwarf, uint64_t address);

void range_index_add(struct dwarf *dwarf, struct debug_list *index, uint64_t low, uint64_t high,
		     uint64_t owner);
void range_index_add_code(struct debug_list *index, const struct debug_entry *entry);
static inline void range_index_sort(struct debug_list *index)
{
	list_sort(index, sizeof(struct owned_range));
}

/*
 * Iterates over the ranges of a sorted index that start nearest below `address` and hold it, in the
 * file's order. `previous` is NULL at first.
 */
const struct owned_range *range_index_next(const struct debug_list *index, uint64_t address,
					   const struct owned_range *previous);

#endif
