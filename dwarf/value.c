/* Types: from a variable along a path of members, to what a probe can read. */
#include <errno.h>

#include "dwarf/location.h"
#include "dwarf/variables.h"

enum { ENCODING_COMPLEX = 3, ENCODING_FLOAT, ENCODING_SIGNED, ENCODING_SIGNED_CHAR };
enum { GO_KIND_STRING = 24, OP_PLUS_UCONST = 0x23, MAX_MEMBERS = 1 << 18 };

#define TRANSPARENT_TAGS "\x16\x26\x35\x37\x47" /* typedef, const, volatile, restrict, atomic */
#define RECORD_TAGS "\x02\x13\x17"              /* class, struct, union */
#define POINTING_TAGS "\x0f\x10\x42"            /* pointer, and the two references */

struct member_search {
	struct dwarf *dwarf;
	struct word name;
	char *known;
	unsigned count;
	unsigned generation; /* of the base class that has the member */
	bool is_ambiguous, is_incomplete;
	uint64_t offset; /* VIRTUAL or more if it is not fixed */
	uint64_t member;
};

#define VIRTUAL ((uint64_t)1 << 30)

static bool is_among(const struct debug_entry *entry, const char *tags)
{
	if (entry->tag - 1 >= UINT8_MAX)
		return false;
	return strchr(tags, (int)entry->tag);
}

static bool is_named(const struct debug_entry *entry, const char *name)
{
	const char *own = entry_string(entry, ATTR_NAME);

	if (!own)
		return false;
	return strcmp(own, name) == 0;
}

/* The type of an entry, which may be the same struct, without its typedefs and qualifiers. */
static void type_of(const struct debug_entry *entry, struct debug_entry *type)
{
	entry_follow(entry, ATTR_TYPE, type);
	for (unsigned count = 0;; count++) {
		bool is_stub = type->classes[ATTR_SIGNATURE] == CLASS_SIGNATURE;

		if (count == MAX_CHAIN)
			dwarf_damaged(type->next.unit->dwarf);
		if (!is_stub && !is_among(type, TRANSPARENT_TAGS))
			return;
		entry_follow(type, is_stub ? ATTR_SIGNATURE : ATTR_TYPE, type);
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

		if (!is_among(entry, RECORD_TAGS) && !entry->has_children)
			continue;
		for (const char *name = entry_string(entry, ATTR_NAME); name && *name; name++)
			hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
		hashes[entry->depth] = hash;
		if (entry->position == wanted)
			return hash;
		if (!wanted && is_among(entry, RECORD_TAGS) && entry->classes[ATTR_SIZE])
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

	if (!type->classes[ATTR_IS_DECLARATION])
		return;
	for (unsigned file = 0; !dwarf->has_definitions; file += DEBUG_COMMON) {
		for (size_t i = 0; unit_next(dwarf, file + DEBUG_INFO, &i, &other);)
			hash_names(&other, 0);
		covers_sort(&dwarf->definitions);
		if (file || !dwarf->common)
			dwarf->has_definitions = true;
	}
	entry_read_top(type->next.unit, &other);
	hash = hash_names(&other, type->position);
	while ((cover = covers_next(&dwarf->definitions, hash, cover))) {
		entry_read(dwarf, cover->owner, &other);
		if (type->classes[ATTR_IS_DECLARATION])
			*type = other;
		if (other.values[ATTR_SIZE] != type->values[ATTR_SIZE] ||
		    other.values[ATTR_LINE] != type->values[ATTR_LINE])
			dwarf_refuse(dwarf, EINVAL, "several structs have the name of its type");
	}
}

static uint64_t member_offset(const struct debug_entry *member)
{
	struct debug_cursor cursor = { member->next.unit, member->values[ATTR_LOCATION] };

	if (member->classes[ATTR_LOCATION] != CLASS_BLOCK)
		return cursor.at;
	return cursor_byte(&cursor) == OP_PLUS_UCONST ? cursor_leb(&cursor) : VIRTUAL;
}

/* Uses up the type's entry. A class hides the members of its bases. */
static void search_members(struct member_search *search, struct debug_entry *entry, uint64_t offset,
			   unsigned generation, unsigned depth)
{
	if (depth == MAX_CHAIN)
		dwarf_damaged(search->dwarf);
	complete(search->dwarf, entry);
	search->is_incomplete |= entry->classes[ATTR_IS_DECLARATION] != 0;
	while (entry_next(entry, false)) {
		bool is_base = entry->tag == TAG_INHERITANCE;

		if (++search->count == MAX_MEMBERS)
			dwarf_damaged(search->dwarf);
		if ((entry->tag != TAG_MEMBER && !is_base) || entry->classes[ATTR_IS_DECLARATION])
			continue;

		const char *name = entry_string(entry, ATTR_NAME);
		uint64_t own = offset + member_offset(entry);
		struct debug_entry inner;

		if (!name) {
			type_of(entry, &inner);
			search_members(search, &inner, own, generation + is_base, depth + 1);
		} else if (!word_is(search->name, name)) {
			known_add(name, &search->known);
		} else if (generation <= search->generation) {
			search->is_ambiguous = generation == search->generation;
			search->generation = generation;
			search->offset = own;
			search->member = entry->position;
		}
	}
}

/* Takes the smallest aligned word that holds the field, or in a packed struct 8 bytes. */
static void place_bits(struct object *object, const struct debug_entry *member,
		       struct dwarf_value *value)
{
	bool is_big_endian = object->dwarf->program->file.big_endian;
	unsigned count = (unsigned)member->values[ATTR_BIT_SIZE], width = 8;
	uint64_t first = member->values[ATTR_BIT_OFFSET];

	/* The older attribute counts from the high end of a word. */
	if (member->classes[ATTR_BIT_OFFSET] && !is_big_endian)
		first = 8 * member->values[ATTR_SIZE] - first - count;
	first += member->values[ATTR_DATA_BIT_OFFSET] + 8 * object->offset;

	unsigned shift;

	while ((shift = (unsigned)first & (width - 1)) + count > width && width < 64)
		width *= 2;
	if (shift + count > 64)
		shift %= 8;

	if (count > 64 - shift)
		object_refuse(object, NOT_IN_MEMORY);
	object->offset = (first - shift) / 8;
	value->size = width / 8;
	value->bit_count = (uint8_t)count;
	value->bit_shift = (uint8_t)(is_big_endian ? width - shift - count : shift);
}

static void enter_member(struct object *object, struct debug_entry *type, struct word name,
			 struct dwarf_value *value)
{
	struct dwarf *dwarf = object->dwarf;
	struct member_search search = { .dwarf = dwarf, .name = name, .generation = MAX_CHAIN };

	while (is_among(type, POINTING_TAGS) && !dwarf->refusal) {
		object_follow(object);
		type_of(type, type);
	}
	if (is_among(type, RECORD_TAGS))
		search_members(&search, type, 0, 0, 0);
	if (search.is_incomplete && !search.member)
		object_refuse(object, "its struct, or a base, is only declared in this file");
	known_close(dwarf, search.known, search.member ? NULL : "member", name);
	if (search.is_ambiguous)
		dwarf_refuse(dwarf, EINVAL, "in several base classes");
	if (search.offset >= VIRTUAL)
		object_refuse(object, "at a virtual or huge offset");
	entry_read(dwarf, search.member, type);
	object->offset += search.offset;
	object->is_member = true;
	if (type->classes[ATTR_BIT_SIZE])
		place_bits(object, type, value);
	type_of(type, type);
}

/* Uses up the array's entry. 0 if that is not fixed. */
static uint64_t element_count(struct debug_entry *entry)
{
	uint64_t count = 1;

	while (entry_next(entry, false)) {
		unsigned slot = entry->classes[ATTR_COUNT] ? ATTR_COUNT : ATTR_UPPER_BOUND;

		count *= entry->classes[slot] == CLASS_NUMBER
				 ? entry->values[slot] + (slot - ATTR_COUNT)
				 : 0;
	}
	return count;
}

static uint64_t size_of(const struct debug_entry *type)
{
	return type->tag == TAG_POINTER ? type->next.unit->address_size : type->values[ATTR_SIZE];
}

/* Sets the kind, and gives the size. Uses up the type's entry. */
static uint64_t classify(struct object *object, struct debug_entry *type, struct dwarf_value *value)
{
	uint64_t size = size_of(type);
	unsigned encoding = (unsigned)type->values[ATTR_ENCODING];
	struct debug_entry inner;

	type_of(type, &inner);

	bool is_of_char = inner.values[ATTR_SIZE] == 1 && is_named(&inner, "char");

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
		if (!encoding)
			encoding = (unsigned)inner.values[ATTR_ENCODING];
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
	if (type->tag != TAG_POINTER && is_among(type, POINTING_TAGS)) {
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
	if (object->is_masked && value->size == 1)
		value->bit_count = 1;
	value->place = object->place;
}

/* Takes the next name off a path, and the "." or "->" behind it. */
static struct word next_name(const char **at, const char *end)
{
	const char *start = *at, *stop = start + (start < end); /* Go has ".this" */

	while (stop < end && *stop != '.' && !(*stop == '-' && stop + 1 < end && stop[1] == '>'))
		stop++;
	*at = stop == end ? NULL : stop + 1 + (*stop == '-');
	return word_between(start, stop);
}

const char *dwarf_value(struct dwarf *dwarf, const struct dwarf_site *site, struct word path,
			struct dwarf_value *value)
{
	const char *at = path.start, *end = at + path.length;
	struct object object = { .dwarf = dwarf, .site = site };
	struct debug_entry type;

	dwarf_begin(dwarf);
	*value = (struct dwarf_value){ 0 };
	function_at(dwarf, site->address, &object.function);
	object.entry = ranges_entry(&object.function);
	if (object.function.is_folded || (object.function.tag && !site->scope))
		object_refuse(&object, "several functions share this code");
	if (!site->scope)
		dwarf_refuse(dwarf, ENOENT, "no DWARF describes this code");
	entry_read(dwarf, site->scope, &object.variable);
	/* Only in optimised code does gcc state a copy's entry. */
	object.is_optimised_copy = object.variable.classes[ATTR_ENTRY];
	variable_find(dwarf, site, next_name(&at, end), &object.variable);
	type_of(&object.variable, &type);
	while (at && !dwarf->refusal)
		enter_member(&object, &type, next_name(&at, end), value);
	if (!dwarf->refusal)
		read_value(&object, &type, value);
	return dwarf_end(dwarf);
}
