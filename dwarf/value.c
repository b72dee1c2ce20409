/* From a variable along a path of members, to what a probe can read. */
#include <errno.h>

#include "dwarf/location.h"
#include "dwarf/types.h"
#include "dwarf/variables.h"

enum { MAX_MEMBERS = 1 << 18 };

struct member_search {
	struct dwarf *dwarf;
	struct strview name;
	char *known;
	unsigned count;
	unsigned generation; /* of the base class that has the member */
	bool is_ambiguous, is_incomplete;
	uint64_t offset; /* VIRTUAL or more if it is not fixed */
	uint64_t member;
};

/* Uses up the type's entry. A class hides the members of its bases. */
static void search_members(struct member_search *search, struct debug_entry *entry, uint64_t offset,
			   unsigned generation, unsigned depth)
{
	if (depth == MAX_CHAIN)
		dwarf_damaged(search->dwarf);
	type_complete(search->dwarf, entry);
	search->is_incomplete |= entry->classes[ATTR_IS_DECLARATION] != 0;
	while (entry_next(entry, false)) {
		bool is_base = entry->tag == DW_TAG_inheritance;

		if (++search->count == MAX_MEMBERS)
			dwarf_damaged(search->dwarf);
		if ((entry->tag != DW_TAG_member && !is_base) ||
		    entry->classes[ATTR_IS_DECLARATION])
			continue;

		const char *name = entry_string(entry, ATTR_NAME);
		uint64_t own = offset + type_member_offset(entry);
		struct debug_entry inner;

		if (!name) {
			type_of(entry, &inner);
			search_members(search, &inner, own, generation + is_base, depth + 1);
		} else if (!strview_is(search->name, name)) {
			known_add(name, &search->known);
		} else if (generation <= search->generation) {
			/* The ways to a virtual base all lead to one object. */
			bool is_shared = own >= VIRTUAL && search->offset >= VIRTUAL &&
					 search->member == entry->position;

			search->is_ambiguous = generation == search->generation &&
					       (search->is_ambiguous || !is_shared);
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

static void enter_member(struct object *object, struct debug_entry *type, struct strview name,
			 struct dwarf_value *value)
{
	struct dwarf *dwarf = object->dwarf;
	struct member_search search = { .dwarf = dwarf, .name = name, .generation = MAX_CHAIN };

	while (type_is_pointer_or_reference(type) && !dwarf->refusal) {
		object_follow(object);
		type_of(type, type);
	}
	if (type_is_record(type))
		search_members(&search, type, 0, 0, 0);
	if (search.is_incomplete && !search.member)
		object_refuse(object, "its struct, or a base, is only declared in this file");
	known_close(dwarf, search.known, search.member ? NULL : "member", name);
	if (search.is_ambiguous)
		dwarf_refuse(dwarf, EINVAL, "in several base classes");
	if (search.offset >= VIRTUAL)
		object_refuse(
			object,
			"in a virtual base class, whose offset varies, and a probe can only add constants to an address");
	entry_read(dwarf, search.member, type);
	object->offset += search.offset;
	object->is_member = true;
	if (type->classes[ATTR_BIT_SIZE])
		place_bits(object, type, value);
	type_of(type, type);
}

/* Sets the kind, and gives the size. Uses up the type's entry. */
static uint64_t classify(struct object *object, struct debug_entry *type, struct dwarf_value *value)
{
	uint64_t size = type_size(type);
	unsigned encoding = (unsigned)type->values[ATTR_ENCODING];
	struct debug_entry inner;

	type_of(type, &inner);

	bool is_of_char = inner.values[ATTR_SIZE] == 1 && type_is_named(&inner, "char");

	value->kind = DWARF_AGGREGATE;
	if (type->tag == DW_TAG_pointer_type) {
		value->kind = is_of_char ? DWARF_STRING : DWARF_POINTER;
		if (!is_of_char)
			return size;
		object_follow(object);
		return 0;
	}
	if (type->tag == DW_TAG_array_type) {
		size = type_element_count(type) * type_size(&inner);
		if (is_of_char)
			value->kind = DWARF_STRING;
	} else if (type->tag == DW_TAG_structure_type) {
		if (encoding == GO_KIND_STRING || type_is_named(type, "&str")) {
			value->kind = DWARF_COUNTED;
			size /= 2;
		}
	} else if (type->tag == DW_TAG_base_type || type->tag == DW_TAG_enumeration_type) {
		if (!encoding)
			encoding = (unsigned)inner.values[ATTR_ENCODING];
		if (encoding == DW_ATE_float)
			value->kind = DWARF_FLOAT;
		else if (size && size <= 8 && encoding != DW_ATE_complex_float)
			value->kind = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char
					      ? DWARF_SIGNED
					      : DWARF_UNSIGNED;
	}
	return size;
}

/* The pointer and the length of text may each have a constant added, but no more. */
static void read_counted(struct object *object, struct dwarf_value *value)
{
	struct object length = *object;

	length.offset += value->size;
	object_read(&length, value->size);
	object_read(object, value->size);
	if (object->term.is_computed || length.term.is_computed || object->offset || length.offset)
		object_refuse(object,
			      "its pointer or its length is computed here; name that member");
	value->length = length.term.place;
}

static void read_number(struct object *object, struct dwarf_value *value)
{
	uint64_t size = value->size;

	object_read(object, size);

	unsigned bits = object_simplify(object, size);

	if (bits < 8 * size && (value->kind != DWARF_UNSIGNED || value->bit_count)) {
		/* A bit field would take the last bit that is left for its sign. */
		object->term = term_computed((uint8_t)(value->computation.formula.count - 1));
	} else if (bits < 8 * size) {
		value->bit_count = (uint8_t)bits;
	}
	if (object->offset) { /* it shares a register with other members */
		if (!value->bit_count)
			value->bit_count = (uint8_t)(8 * size);
		value->bit_shift += (uint8_t)(8 * object->offset);
		value->size = object->offset + size > 4 ? 8 : 4;
	}
}

static void read_value(struct object *object, struct debug_entry *type, struct dwarf_value *value)
{
	if (type->tag != DW_TAG_pointer_type && type_is_pointer_or_reference(type)) {
		object_follow(object);
		type_of(type, type);
	}

	uint64_t size = classify(object, type, value);

	if (!value->bit_count)
		value->size = size;
	if (value->kind == DWARF_COUNTED)
		read_counted(object, value);
	else if (value->kind < DWARF_FLOAT)
		read_number(object, value);
	else if (!object_read(object, value->size))
		object_refuse(object, NOT_IN_MEMORY);
	value->place = object->term.place;
	if (!object->term.is_computed)
		value->computation.formula.count = value->computation.input_count = 0;
}

/* Takes the next name off a path, and the "." or "->" behind it. */
static struct strview next_name(const char **at, const char *end)
{
	const char *start = *at, *stop = start + (start < end); /* Go has ".this" */

	while (stop < end && *stop != '.' && !(*stop == '-' && stop + 1 < end && stop[1] == '>'))
		stop++;
	*at = stop == end ? NULL : stop + 1 + (*stop == '-');
	return strview_between(start, stop);
}

/* The object is at its variable. `at` is the rest of the path, or NULL. */
static void follow_members(struct object *object, bool is_escaped, const char *at, const char *end,
			   struct dwarf_value *value)
{
	struct dwarf *dwarf = object->dwarf;
	struct debug_entry type;

	type_of(&object->variable, &type);
	if (is_escaped && !dwarf->refusal) {
		object_follow(object);
		type_of(&type, &type);
	}
	while (at && !dwarf->refusal)
		enter_member(object, &type, next_name(&at, end), value);
	if (!dwarf->refusal)
		read_value(object, &type, value);
}

const char *dwarf_global_value(struct dwarf *dwarf, uint64_t variable, struct strview members,
			       struct dwarf_value *value)
{
	const char *at = members.length ? members.start + 1 + (*members.start == '-') : NULL;
	struct dwarf_site site = { .scope = variable };
	struct object object;

	dwarf_begin(dwarf);
	*value = (struct dwarf_value){ 0 };
	object_start(&object, dwarf, &site, &value->computation);
	entry_inherit(&object.variable);
	follow_members(&object, false, at, members.start + members.length, value);
	return dwarf_end(dwarf);
}

const char *dwarf_passed_value(struct dwarf *dwarf, const struct dwarf_site *site,
			       const struct dwarf_passed *passed, struct strview path,
			       struct dwarf_value *value)
{
	const char *at = path.start, *end = at + path.length;
	struct object object;

	dwarf_begin(dwarf);
	*value = (struct dwarf_value){ 0 };
	object_start(&object, dwarf, site, &value->computation);
	object.passed = passed;

	bool is_escaped = variable_find(dwarf, site, next_name(&at, end), &object.variable);

	follow_members(&object, is_escaped, at, end, value);
	return dwarf_end(dwarf);
}

const char *dwarf_value(struct dwarf *dwarf, const struct dwarf_site *site, struct strview path,
			struct dwarf_value *value)
{
	return dwarf_passed_value(dwarf, site, NULL, path, value);
}
