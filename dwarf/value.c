/* Types: from a variable along a path of members, to what a probe can read. */
#include <errno.h>
#include <stdlib.h>

#include "dwarf/location.h"
#include "dwarf/variables.h"
#include "support/report.h"

enum { ENCODING_COMPLEX = 3, ENCODING_FLOAT, ENCODING_SIGNED, ENCODING_SIGNED_CHAR };
enum { GO_KIND_STRING = 24, OP_PLUS_UCONST = 0x23, MAX_MEMBERS = 1 << 18 };

/* The tags of typedef, const, volatile, restrict and atomic. */
#define TRANSPARENT_TAGS "\x16\x26\x35\x37\x47"

struct member_search {
	struct dwarf *dwarf;
	struct word name;
	char *known;
	unsigned count;
	unsigned generation; /* of the base class that has the member */
	bool is_ambiguous;
	uint64_t offset; /* VIRTUAL or more if it is not fixed */
	struct debug_entry member;
};

#define VIRTUAL ((uint64_t)1 << 56)

static bool is_record(const struct debug_entry *type)
{
	return type->tag == TAG_STRUCT || type->tag == TAG_CLASS || type->tag == TAG_UNION;
}

static bool is_reference(const struct debug_entry *type)
{
	return type->tag == TAG_REFERENCE || type->tag == TAG_RVALUE_REFERENCE;
}

static bool is_named(const struct debug_entry *entry, const char *name)
{
	const char *own = entry_name(entry);

	return own && strcmp(own, name) == 0;
}

/* The type of an entry, which may be the same struct, without its typedefs and qualifiers. */
static void type_of(const struct debug_entry *entry, struct debug_entry *type)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	const struct attribute *next = &entry->at[ATTR_TYPE];

	for (unsigned count = 0;; count++) {
		if (count == MAX_CHAIN)
			dwarf_damaged(dwarf);
		entry_follow(dwarf, next, type);
		next = &type->at[ATTR_SIGNATURE];
		if (next->class == CLASS_SIGNATURE)
			continue;
		if (type->tag - 1 >= 0xff || !strchr(TRANSPARENT_TAGS, (int)type->tag))
			return;
		next = &type->at[ATTR_TYPE];
	}
}

/*
 * Walks a unit, and gives the hash of the full name of the entry at `wanted`. Without one, it notes
 * each struct that is defined, as a cover of its hash.
 */
static uint64_t hash_names(struct debug_entry *entry, uint64_t wanted)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	uint64_t hashes[MAX_ENTRY_DEPTH];

	hashes[0] = 0;
	while (entry_next(entry, entry->tag != TAG_FUNCTION)) {
		uint64_t hash = hashes[entry->depth - 1] + 1;

		if (!is_record(entry) && !entry->has_children)
			continue;
		for (const char *name = entry_name(entry); name && *name; name++)
			hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
		hashes[entry->depth] = hash;
		if (entry->position == wanted)
			return hash;
		if (!wanted && is_record(entry) && entry->at[ATTR_SIZE].class)
			covers_add(dwarf, &dwarf->definitions, hash, hash + 1, entry->position);
	}
	return 0;
}

/* Replaces a mere declaration, if the units that define the name agree. */
static void complete(struct dwarf *dwarf, struct debug_entry *type)
{
	struct debug_entry other;
	const struct cover *cover = NULL;
	uint64_t hash;

	if (!type->at[ATTR_IS_DECLARATION].class)
		return;
	for (unsigned file = 0; !dwarf->has_definitions; file += DEBUG_COMMON) {
		for (size_t i = 0; unit_next(dwarf, file + DEBUG_INFO, &i, &other);)
			hash_names(&other, 0);
		covers_sort(&dwarf->definitions);
		dwarf->has_definitions = file || !dwarf->common;
	}
	entry_read(dwarf, type->next.unit->top, &other);
	hash = hash_names(&other, type->position);
	while ((cover = covers_next(&dwarf->definitions, hash, cover))) {
		entry_read(dwarf, cover->owner, &other);
		if (type->at[ATTR_IS_DECLARATION].class)
			*type = other;
		if (other.at[ATTR_SIZE].value != type->at[ATTR_SIZE].value ||
		    other.at[ATTR_LINE].value != type->at[ATTR_LINE].value)
			dwarf_refuse(dwarf, EINVAL, "several structs have the name of its type");
	}
}

static uint64_t member_offset(const struct debug_entry *member)
{
	const struct attribute *location = &member->at[ATTR_LOCATION];
	struct debug_cursor cursor = { member->next.unit, location->value };

	if (location->class != CLASS_BLOCK)
		return location->value;
	return cursor_byte(&cursor) == OP_PLUS_UCONST ? cursor_leb(&cursor) : VIRTUAL;
}

/* Uses up the type's entry. A class hides the members of its bases. */
static void search_members(struct member_search *search, struct debug_entry *entry, uint64_t offset,
			   unsigned generation, unsigned depth)
{
	if (depth == MAX_CHAIN)
		dwarf_damaged(search->dwarf);
	complete(search->dwarf, entry);
	while (entry_next(entry, false)) {
		bool is_base = entry->tag == TAG_INHERITANCE;

		if (++search->count == MAX_MEMBERS)
			dwarf_damaged(search->dwarf);
		if ((entry->tag != TAG_MEMBER && !is_base) || entry->at[ATTR_IS_DECLARATION].class)
			continue;

		const char *name = entry_name(entry);
		uint64_t own = offset + member_offset(entry);
		struct debug_entry inner;

		if (!name) {
			type_of(entry, &inner);
			search_members(search, &inner, own, generation + is_base, depth + 1);
		} else if (!word_is(search->name, name)) {
			known_add(&search->known, name);
		} else if (generation <= search->generation) {
			search->is_ambiguous = generation == search->generation;
			search->generation = generation;
			search->offset = own;
			search->member = *entry;
		}
	}
}

/* Takes the smallest aligned word that holds the field, or in a packed struct 8 bytes. */
static void place_bits(struct object *object, const struct debug_entry *member,
		       struct dwarf_value *value)
{
	bool is_big_endian = object->from->dwarf->program->file.big_endian;
	uint64_t count = member->at[ATTR_BIT_SIZE].value, first = member->at[ATTR_BIT_OFFSET].value;
	uint64_t size = 1;

	/* The older attribute counts from the high end of a word. */
	if (member->at[ATTR_BIT_OFFSET].class && !is_big_endian)
		first = 8 * member->at[ATTR_SIZE].value - first - count;
	first += member->at[ATTR_DATA_BIT_OFFSET].value + 8 * object->offset;
	while (size < 8 && first % (8 * size) + count > 8 * size)
		size *= 2;

	uint64_t shift = first % 64 + count > 64 ? first % 8 : first % (8 * size);

	if (count > 64 - shift)
		object_refuse(object, "too wide a bit field");
	object->offset = (first - shift) / 8;
	value->size = size;
	value->bit_count = (uint8_t)count;
	value->bit_shift = (uint8_t)(is_big_endian ? 8 * size - shift - count : shift);
}

static void enter_member(struct object *object, struct debug_entry *type, struct word name,
			 struct dwarf_value *value)
{
	struct dwarf *dwarf = object->from->dwarf;
	struct member_search search = { .dwarf = dwarf, .name = name, .generation = MAX_CHAIN };

	while ((type->tag == TAG_POINTER || is_reference(type)) && !dwarf->refusal) {
		object_follow(object);
		type_of(type, type);
	}
	if (is_record(type))
		search_members(&search, type, 0, 0, 0);
	if (search.member.tag)
		free(search.known);
	else
		known_refuse(dwarf, search.known, EINVAL, "member", name);
	if (search.is_ambiguous)
		dwarf_refuse(dwarf, EINVAL, "in several base classes");
	if (search.offset >= VIRTUAL)
		object_refuse(object, "in a virtual base class");
	if (dwarf->refusal)
		return;
	object->offset += search.offset;
	object->is_member = true;
	if (search.member.at[ATTR_BIT_SIZE].class)
		place_bits(object, &search.member, value);
	type_of(&search.member, type);
}

/* Uses up the array's entry. 0 if that is not fixed. */
static uint64_t element_count(struct debug_entry *entry)
{
	uint64_t count = 1;

	while (entry_next(entry, false)) {
		bool has_bound = entry->at[ATTR_UPPER_BOUND].class == CLASS_NUMBER;
		const struct attribute *limit =
			&entry->at[has_bound ? ATTR_UPPER_BOUND : ATTR_COUNT];

		count *= limit->class == CLASS_NUMBER ? limit->value + has_bound : 0;
	}
	return count;
}

static uint64_t size_of(const struct debug_entry *type)
{
	return type->tag == TAG_POINTER ? type->next.unit->address_size : type->at[ATTR_SIZE].value;
}

/* Sets the kind, and gives the size. Uses up the type's entry. */
static uint64_t classify(struct object *object, struct debug_entry *type, struct dwarf_value *value)
{
	uint64_t size = size_of(type), encoding = type->at[ATTR_ENCODING].value;
	struct debug_entry inner;

	type_of(type, &inner);

	bool is_of_char = inner.tag == TAG_BASE_TYPE && is_named(&inner, "char");

	value->kind = DWARF_AGGREGATE;
	if (type->tag == TAG_POINTER) {
		value->kind = is_of_char ? DWARF_STRING : DWARF_POINTER;
		if (!is_of_char)
			return size;
		object_follow(object);
		return 0;
	}
	if (type->tag == TAG_ARRAY) {
		size = element_count(type) * size_of(&inner);
		if (is_of_char)
			value->kind = DWARF_STRING;
	} else if (type->tag == TAG_STRUCT) {
		if (encoding == GO_KIND_STRING || is_named(type, "&str")) {
			value->kind = DWARF_COUNTED;
			size /= 2;
		}
	} else if (type->tag == TAG_BASE_TYPE || type->tag == TAG_ENUMERATION) {
		if (inner.tag)
			encoding = inner.at[ATTR_ENCODING].value;
		if (!size)
			size = size_of(&inner);
		if (encoding == ENCODING_FLOAT)
			value->kind = DWARF_FLOAT;
		else if (size - 1 < 8 && encoding != ENCODING_COMPLEX)
			value->kind =
				encoding == ENCODING_SIGNED || encoding == ENCODING_SIGNED_CHAR
					? DWARF_SIGNED
					: DWARF_UNSIGNED;
	}
	return size;
}

static void read_value(struct object *object, struct debug_entry *type, struct dwarf_value *value)
{
	if (is_reference(type)) {
		object_follow(object);
		type_of(type, type);
	}

	uint64_t size = classify(object, type, value);

	if (!value->bit_count)
		value->size = size;
	if (value->kind == DWARF_COUNTED) {
		struct object length = *object;

		length.offset += size;
		object_read(&length, size);
		value->length = length.place;
	}
	if (!object_read(object, value->size) && value->kind >= DWARF_FLOAT &&
	    value->kind != DWARF_COUNTED)
		object_refuse(object, NOT_IN_MEMORY);
	if (object->offset) { /* it shares a register with other members */
		if (!value->bit_count)
			value->bit_count = (uint8_t)(8 * size);
		value->bit_shift += (uint8_t)(8 * object->offset);
		value->size = object->offset + value->size > 4 ? 8 : 4;
	}
	value->place = object->place;
}

/* Takes the next name off a path, and the "." or "->" behind it. */
static struct word next_name(const char **at, const char *end)
{
	const char *start = *at, *stop = start;

	while (stop < end && *stop != '.' && !(*stop == '-' && stop + 1 < end && stop[1] == '>'))
		stop++;
	*at = stop == end ? NULL : stop + 1 + (*stop == '-');
	return word_between(start, stop);
}

const char *dwarf_value(struct dwarf *dwarf, const struct dwarf_site *site, struct word path,
			struct dwarf_value *value)
{
	const char *at = path.start, *end = at + path.length;
	struct viewpoint from = { .dwarf = dwarf, .site = site };
	struct object object = { .from = &from };
	struct debug_entry type;

	dwarf_begin(dwarf);
	*value = (struct dwarf_value){ 0 };
	function_at(dwarf, site->address, &from.function);
	from.entry = ranges_entry(&from.function);
	if (!site->scope)
		dwarf_refuse(dwarf, ENOENT, "no DWARF describes this code");
	if (from.function.is_folded)
		object_refuse(&object, "the linker folded several functions into this code");
	entry_read(dwarf, site->scope, &type);
	from.is_optimised_copy = type.at[ATTR_ENTRY].class; /* only then gcc states its entry */
	variable_find(dwarf, site, next_name(&at, end), &from.variable);
	type_of(&from.variable, &type);
	while (at && !dwarf->refusal)
		enter_member(&object, &type, next_name(&at, end), value);
	if (!dwarf->refusal)
		read_value(&object, &type, value);
	return dwarf_end(dwarf);
}
