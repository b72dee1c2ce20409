#include "dwarf/types.h"

#include <errno.h>
#include <stdlib.h>

#include "dwarf/ranges.h"
#include "dwarf/split.h"
#include "support/search.h"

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

/* In a type unit, a class around the type may be no more than a signature. */
static const char *name_of(const struct debug_entry *entry)
{
	struct debug_entry type;

	if (entry->classes[ATTR_NAME] || entry->classes[ATTR_SIGNATURE] != CLASS_SIGNATURE)
		return entry_string(entry, ATTR_NAME);
	entry_follow(entry, ATTR_SIGNATURE, &type);
	return entry_string(&type, ATTR_NAME);
}

struct declaration {
	uint64_t position, hash;
};

/*
 * Walks a unit, and gives the hash of the full name of the entry at `wanted`. If that is 0, it adds
 * each struct that is defined to `definitions`, by its hash.
 */
static uint64_t hash_names(struct debug_entry *entry, uint64_t wanted)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	uint64_t hashes[MAX_ENTRY_DEPTH], found = 0;
	struct declaration *declarations = NULL;
	size_t count = 0;

	hashes[0] = 0;
	while (!found && entry_next(entry, entry->tag != DW_TAG_subprogram)) {
		uint64_t hash = hashes[entry->depth - 1] + 1,
			 specified = entry->values[ATTR_SPECIFICATION];

		if (!type_is_record(entry) && !entry->has_children)
			continue;
		for (const char *name = name_of(entry); name && *name; name++)
			hash = (hash ^ (uint8_t)*name) * 0x100000001b3;

		/* gcc may define a type at the top, and only declare it in its namespace. */
		const struct declaration *declaration =
			specified ? sorted_nearest(declarations, count, sizeof(*declarations),
						   specified)
				  : NULL;

		if (declaration && declaration->position == specified)
			hash = declaration->hash;
		hashes[entry->depth] = hash;
		if (entry->position == wanted)
			found = hash;
		if (!type_is_record(entry))
			continue;
		if (entry->classes[ATTR_IS_DECLARATION])
			*(struct declaration *)array_add(&declarations, &count,
							 sizeof(*declarations)) =
				(struct declaration){ entry->position, hash };
		else if (!wanted && entry->classes[ATTR_SIZE])
			range_index_add(dwarf, &dwarf->definitions, hash, hash + 1,
					entry->position);
	}
	free(declarations);
	return found;
}

static void index_definitions(struct dwarf *dwarf)
{
	struct debug_entry top;

	split_open_all(dwarf);
	for (unsigned file = 0; file / DEBUG_SECTIONS < dwarf->parts.count;
	     file += DEBUG_SECTIONS) {
		if ((file == DEBUG_COMMON && !dwarf->sources.common) ||
		    split_is_stale(dwarf_part(dwarf, file)))
			continue;
		for (unsigned section = DEBUG_INFO; section <= DEBUG_TYPES; section++)
			for (size_t i = 0; unit_next(dwarf, file + section, &i, &top);)
				hash_names(&top, 0);
	}
	range_index_sort(&dwarf->definitions);
	dwarf->has_definitions = true;
}

void type_complete(struct dwarf *dwarf, struct debug_entry *type)
{
	struct debug_entry other;
	const struct owned_range *range = NULL;
	uint64_t hash;

	if (!type->classes[ATTR_IS_DECLARATION])
		return;
	if (!dwarf->has_definitions)
		index_definitions(dwarf);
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
