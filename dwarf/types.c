#include "dwarf/types.h"

#include <errno.h>

#include "dwarf/ranges.h"

bool type_is_record(const struct debug_entry *type)
{
	return type->tag == DW_TAG_class_type || type->tag == DW_TAG_structure_type ||
	       type->tag == DW_TAG_union_type;
}

bool type_is_pointer_or_reference(const struct debug_entry *type)
{
	return type->tag == DW_TAG_pointer_type || type->tag == DW_TAG_reference_type ||
	       type->tag == DW_TAG_rvalue_reference_type;
}

static bool is_typedef_or_qualifier(const struct debug_entry *type)
{
	return type->tag == DW_TAG_typedef || type->tag == DW_TAG_const_type ||
	       type->tag == DW_TAG_volatile_type || type->tag == DW_TAG_restrict_type ||
	       type->tag == DW_TAG_atomic_type;
}

bool type_is_named(const struct debug_entry *entry, const char *name)
{
	const char *own = entry_string(entry, ATTR_NAME);

	return own && strcmp(own, name) == 0;
}

void type_of(const struct debug_entry *entry, struct debug_entry *type)
{
	entry_follow(entry, ATTR_TYPE, type);
	for (unsigned count = 0;; count++) {
		bool is_stub = type->classes[ATTR_SIGNATURE] == CLASS_SIGNATURE;

		if (count == MAX_CHAIN)
			dwarf_damaged(type->next.unit->dwarf);
		if (!is_stub && !is_typedef_or_qualifier(type))
			return;
		entry_follow(type, is_stub ? ATTR_SIGNATURE : ATTR_TYPE, type);
	}
}

/*
 * Walks a unit, and gives the hash of the full name of the entry at `wanted`. If that is 0, it adds
 * each struct that is defined to `definitions`, by its hash.
 */
static uint64_t hash_names(struct debug_entry *entry, uint64_t wanted)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	uint64_t hashes[MAX_ENTRY_DEPTH];

	hashes[0] = 0;
	while (entry_next(entry, entry->tag != DW_TAG_subprogram)) {
		uint64_t hash = hashes[entry->depth - 1] + 1;

		if (!type_is_record(entry) && !entry->has_children)
			continue;
		for (const char *name = entry_string(entry, ATTR_NAME); name && *name; name++)
			hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
		hashes[entry->depth] = hash;
		if (entry->position == wanted)
			return hash;
		if (!wanted && type_is_record(entry) && entry->classes[ATTR_SIZE])
			range_index_add(dwarf, &dwarf->definitions, hash, hash + 1,
					entry->position);
	}
	return 0;
}

void type_complete(struct dwarf *dwarf, struct debug_entry *type)
{
	struct debug_entry other;
	const struct owned_range *range = NULL;
	uint64_t hash;

	if (!type->classes[ATTR_IS_DECLARATION])
		return;
	for (unsigned file = 0; !dwarf->has_definitions; file += DEBUG_COMMON) {
		for (size_t i = 0; unit_next(dwarf, file + DEBUG_INFO, &i, &other);)
			hash_names(&other, 0);
		range_index_sort(&dwarf->definitions);
		if (file || !dwarf->common)
			dwarf->has_definitions = true;
	}
	entry_read_top(type->next.unit, &other);
	hash = hash_names(&other, type->position);
	while ((range = range_index_next(&dwarf->definitions, hash, range))) {
		entry_read(dwarf, range->owner, &other);
		if (type->classes[ATTR_IS_DECLARATION])
			*type = other;
		if (other.values[ATTR_SIZE] != type->values[ATTR_SIZE] ||
		    other.values[ATTR_LINE] != type->values[ATTR_LINE])
			dwarf_refuse(dwarf, EINVAL, "several structs have the name of its type");
	}
}

uint64_t type_member_offset(const struct debug_entry *member)
{
	struct debug_cursor cursor = { member->next.unit, member->values[ATTR_LOCATION] };

	if (member->classes[ATTR_LOCATION] != CLASS_BLOCK)
		return cursor.at;
	return cursor_byte(&cursor) == DW_OP_plus_uconst ? cursor_leb(&cursor) : VIRTUAL;
}

uint64_t type_element_count(struct debug_entry *entry)
{
	uint64_t count = 1;

	while (entry_next(entry, false)) {
		unsigned slot = entry->classes[ATTR_COUNT] ? ATTR_COUNT : ATTR_UPPER_BOUND;

		count *= entry->classes[slot] == CLASS_NUMBER
				 ? entry->values[slot] + (slot == ATTR_UPPER_BOUND)
				 : 0;
	}
	return count;
}

uint64_t type_size(const struct debug_entry *type)
{
	return type_is_pointer_or_reference(type) ? type->next.unit->address_size
						  : type->values[ATTR_SIZE];
}
