/* A type as the scalars that it is made of. */
#include "dwarf/types.h"

#include "support/strview.h"

enum { DW_CC_pass_by_reference = 4, DW_CC_pass_by_value, DW_DEFAULTED_in_class = 1 };
enum { MAX_LAYOUT_ENTRIES = 1 << 14, MAX_LAYOUT_SIZE = 1 << 28, MAX_ALIGNMENT = 1 << 12 };

struct layout_walk {
	struct dwarf *dwarf;
	struct type_layout *layout;
	enum dwarf_compiler compiler;
	unsigned entry_count;
};

static void raise_alignment(struct type_layout *layout, uint64_t alignment)
{
	if (alignment > layout->alignment && alignment <= MAX_ALIGNMENT)
		layout->alignment = (uint32_t)alignment;
}

/* By offset. The members of a union, or the variants of Rust's enum, may repeat one. */
static void add_field(struct type_layout *layout, uint64_t offset, uint64_t size,
		      enum field_class class)
{
	struct layout_field *fields = layout->fields;
	unsigned index = 0;

	if (!size)
		return;
	for (; index < layout->count && fields[index].offset <= offset; index++)
		if (fields[index].offset == offset && fields[index].size == size &&
		    fields[index].class == class)
			return;
	if (layout->count == LAYOUT_MAX_FIELDS || offset > MAX_LAYOUT_SIZE || size > UINT8_MAX) {
		layout->is_cut = true;
		return;
	}
	memmove(&fields[index + 1], &fields[index], (layout->count++ - index) * sizeof(*fields));
	fields[index] = (struct layout_field){ (uint32_t)offset, (uint8_t)size, (uint8_t) class };
}

static void add_scalar(struct layout_walk *walk, uint64_t offset, uint64_t size,
		       enum field_class class)
{
	uint64_t alignment = size & -size;

	/* i386 aligns long long and double to its word. */
	if (size == 8 && walk->dwarf->program->word_size == 4 && offset % 8 == 4)
		alignment = 4;
	raise_alignment(walk->layout, alignment);
	walk->layout->is_unaligned |= size && offset % alignment;
	add_field(walk->layout, offset, size, class);
}

static void add_base_type(struct layout_walk *walk, const struct debug_entry *type, uint64_t offset)
{
	const char *name = entry_string(type, ATTR_NAME);
	uint64_t size = type->values[ATTR_SIZE], encoding = type->values[ATTR_ENCODING];
	enum field_class class = FIELD_INTEGER;

	if (encoding == DW_ATE_complex_float)
		size /= 2;
	if (encoding == DW_ATE_complex_float || encoding == DW_ATE_float ||
	    encoding == DW_ATE_decimal_float)
		class = size > 8 && name && !strstr(name, "128") ? FIELD_X87 : FIELD_FLOAT;
	add_scalar(walk, offset, size, class);
	if (encoding == DW_ATE_complex_float)
		add_scalar(walk, offset + size, size, class);
}

/* clang gives no size to a pointer to a member, which for a function has two words. */
static uint64_t size_of(const struct debug_entry *type)
{
	struct debug_entry inner = *type;
	uint64_t count = 1;

	for (unsigned depth = 0;
	     inner.tag == DW_TAG_array_type && !inner.classes[ATTR_SIZE] && depth < MAX_CHAIN;
	     depth++) {
		struct debug_entry array = inner;

		type_of(&array, &inner);
		count *= type_element_count(&array);
	}
	if (inner.tag != DW_TAG_ptr_to_member_type && inner.tag != DW_TAG_unspecified_type)
		return count * type_size(&inner);
	count *= inner.next.unit->address_size;
	type_of(&inner, &inner);
	return inner.tag == DW_TAG_subroutine_type ? 2 * count : count;
}

/* Whether a member function is X(X &) or X(X &&). */
static bool is_copy_constructor(const struct debug_entry *method, const char *name,
				const struct debug_entry *class)
{
	const char *class_name = entry_string(class, ATTR_NAME);
	struct debug_entry entry = *method, type = { 0 };
	size_t length = strlen(name);
	unsigned count = 0;

	if (!class_name || strcspn(class_name, "<") != length ||
	    strncmp(class_name, name, length) != 0)
		return false;
	for (entry.depth = 0; entry_next(&entry, false);)
		if (entry.tag == DW_TAG_formal_parameter && !entry.values[ATTR_IS_ARTIFICIAL] &&
		    !count++)
			type_of(&entry, &type);
	if (count != 1 || type.tag == DW_TAG_pointer_type || !type_is_pointer_or_reference(&type))
		return false;
	type_of(&type, &type);
	return type_is_named(&type, class_name);
}

/*
 * gcc does not say how a class is passed. It goes by address if copying or destroying it runs code
 * of the user's, or if it cannot be copied at all.
 */
static bool has_own_copying(const struct debug_entry *class)
{
	struct debug_entry entry = *class;
	bool has_deleted = false, has_trivial = false;

	while (entry_next(&entry, false)) {
		const char *name = entry_string(&entry, ATTR_NAME);

		if (name && entry.tag == DW_TAG_member && has_prefix(name, "_vptr."))
			return true;
		if (!name || entry.tag != DW_TAG_subprogram || entry.values[ATTR_IS_ARTIFICIAL] ||
		    (*name != '~' && !is_copy_constructor(&entry, name, class)))
			continue;
		if (entry.values[ATTR_IS_DELETED])
			has_deleted |= *name != '~';
		else if (entry.values[ATTR_DEFAULTED] == DW_DEFAULTED_in_class)
			has_trivial |= *name != '~';
		else
			return true;
	}
	return has_deleted && !has_trivial;
}

/* False if the class is no more than declared, and then the layout's kind says all. */
static bool find_definition(struct layout_walk *walk, struct debug_entry *class)
{
	struct dwarf *dwarf = walk->dwarf;
	const char *name = entry_string(class, ATTR_NAME), *refusal = dwarf->refusal;

	if (!class->classes[ATTR_IS_DECLARATION])
		return true;
	/* gcc leaves out only classes with virtual functions; clang also libstdc++'s strings. */
	if (walk->compiler == DWARF_BY_GCC || (name && has_prefix(name, "basic_string<"))) {
		walk->layout->kind = LAYOUT_REFERENCED;
		return false;
	}
	type_complete(dwarf, class);
	if (dwarf->refusal == refusal && !class->classes[ATTR_IS_DECLARATION])
		return true;
	if (!dwarf->damage)
		dwarf->refusal = refusal;
	walk->layout->kind = LAYOUT_UNKNOWN;
	return false;
}

static void add_type(struct layout_walk *walk, struct debug_entry *type, uint64_t offset,
		     unsigned depth);

static void add_bit_field(struct layout_walk *walk, const struct debug_entry *member,
			  uint64_t offset)
{
	uint64_t first = member->values[ATTR_DATA_BIT_OFFSET];

	/* The older attributes give the word that holds it. */
	add_field(walk->layout, offset + first / 8,
		  member->classes[ATTR_SIZE] ? member->values[ATTR_SIZE]
					     : (first % 8 + member->values[ATTR_BIT_SIZE] + 7) / 8,
		  FIELD_INTEGER);
}

/* Uses up the entry. */
static void add_members(struct layout_walk *walk, struct debug_entry *entry, uint64_t offset,
			unsigned depth)
{
	while (walk->layout->kind < LAYOUT_REFERENCED && walk->entry_count < MAX_LAYOUT_ENTRIES &&
	       entry_next(entry,
			  entry->tag == DW_TAG_variant_part || entry->tag == DW_TAG_variant)) {
		struct debug_entry type;

		walk->entry_count++;
		if ((entry->tag != DW_TAG_member && entry->tag != DW_TAG_inheritance) ||
		    entry->classes[ATTR_IS_DECLARATION])
			continue;

		uint64_t own = type_member_offset(entry);

		type_of(entry, &type);
		raise_alignment(walk->layout, entry->values[ATTR_ALIGNMENT]);
		if (own >= VIRTUAL)
			walk->layout->kind = LAYOUT_REFERENCED;
		else if (entry->classes[ATTR_BIT_SIZE])
			add_bit_field(walk, entry, offset + own);
		else
			add_type(walk, &type, offset + own, depth + 1);
	}
}

static void add_record(struct layout_walk *walk, struct debug_entry *type, uint64_t offset,
		       unsigned depth)
{
	if (!find_definition(walk, type))
		return;
	if (!depth)
		walk->layout->size = (uint32_t)(type->values[ATTR_SIZE] % MAX_LAYOUT_SIZE);
	if (walk->compiler == DWARF_BY_GCC
		    ? has_own_copying(type)
		    : !depth && type->values[ATTR_CONVENTION] == DW_CC_pass_by_reference)
		walk->layout->kind = LAYOUT_REFERENCED;
	/* gcc gives no members to a transparent union, such as glibc's for socket addresses. */
	if (type->tag == DW_TAG_union_type && !type->has_children &&
	    walk->compiler == DWARF_BY_GCC &&
	    type->values[ATTR_SIZE] == type->next.unit->address_size && !depth) {
		walk->layout->kind = LAYOUT_SCALAR;
		add_scalar(walk, 0, type->values[ATTR_SIZE], FIELD_INTEGER);
	}
	add_members(walk, type, offset, depth);
}

static void add_elements(struct layout_walk *walk, struct debug_entry *array, uint64_t offset,
			 unsigned depth)
{
	struct debug_entry element;

	type_of(array, &element);

	uint64_t count = type_element_count(array), size = size_of(&element);

	walk->layout->has_array |= count > 1;
	walk->layout->is_cut |= count > LAYOUT_MAX_FIELDS && size;
	for (uint64_t i = 0; i < count && i < LAYOUT_MAX_FIELDS; i++) {
		struct debug_entry copy = element;

		add_type(walk, &copy, offset + i * size, depth + 1);
	}
}

/* Uses up the type's entry. */
static void add_type(struct layout_walk *walk, struct debug_entry *type, uint64_t offset,
		     unsigned depth)
{
	uint64_t size = size_of(type), word = type->next.unit->address_size;

	if (depth == MAX_CHAIN || ++walk->entry_count >= MAX_LAYOUT_ENTRIES) {
		walk->layout->is_cut = true;
		return;
	}
	raise_alignment(walk->layout, type->values[ATTR_ALIGNMENT]);
	if (type_is_record(type)) {
		add_record(walk, type, offset, depth);
	} else if (type->tag == DW_TAG_array_type && type->classes[ATTR_IS_VECTOR]) {
		add_scalar(walk, offset, size, FIELD_FLOAT);
	} else if (type->tag == DW_TAG_array_type) {
		add_elements(walk, type, offset, depth);
	} else if (type->tag == DW_TAG_base_type) {
		add_base_type(walk, type, offset);
	} else if (type->tag == DW_TAG_ptr_to_member_type && size > word) {
		add_scalar(walk, offset, word, FIELD_INTEGER);
		add_scalar(walk, offset + word, word, FIELD_INTEGER);
	} else {
		add_scalar(walk, offset, size, FIELD_INTEGER);
		if (type->tag == DW_TAG_pointer_type && walk->compiler == DWARF_BY_RUSTC) {
			type_of(type, type);
			walk->layout->may_be_less |= type->tag == DW_TAG_subroutine_type;
		}
	}
}

static enum layout_kind kind_of(const struct debug_entry *type, uint64_t size)
{
	uint64_t go_kind = type->tag == DW_TAG_structure_type ? type->values[ATTR_ENCODING] : 0;

	if (go_kind == GO_KIND_STRING || go_kind == GO_KIND_SLICE ||
	    type_is_named(type, "runtime.eface") || type_is_named(type, "runtime.iface"))
		return LAYOUT_WORDS;
	if (type_is_record(type) ||
	    (type->tag == DW_TAG_array_type && !type->classes[ATTR_IS_VECTOR]) ||
	    (type->tag == DW_TAG_ptr_to_member_type && size > type->next.unit->address_size))
		return LAYOUT_RECORD;
	return LAYOUT_SCALAR;
}

const struct type_layout *layout_of(const struct debug_entry *typed, enum dwarf_compiler compiler)
{
	struct layout_walk walk = { typed->next.unit->dwarf, .compiler = compiler };
	struct debug_entry type;

	type_of(typed, &type);
	walk.layout = number_table_get(&walk.dwarf->by_number, type.position, BY_TYPE);
	if (walk.layout)
		return walk.layout;

	uint64_t size = size_of(&type);

	walk.layout = dwarf_allocate(walk.dwarf, sizeof(*walk.layout));
	number_table_set(&walk.dwarf->by_number, type.position, BY_TYPE, walk.layout);
	walk.layout->kind = kind_of(&type, size);
	walk.layout->size = (uint32_t)(size % MAX_LAYOUT_SIZE);
	walk.layout->alignment = 1;
	add_type(&walk, &type, 0, 0);
	/* No convention has a scalar that large, nor need walk one. */
	if (size >= MAX_LAYOUT_SIZE || (walk.layout->kind != LAYOUT_RECORD &&
					walk.layout->kind < LAYOUT_REFERENCED && size > UINT8_MAX))
		walk.layout->kind = LAYOUT_UNKNOWN;
	return walk.layout;
}
