#include "dwarf/entry.h"

#include "dwarf/split.h"
#include "support/search.h"
#include "support/strview.h"

enum { DW_UT_type = 2, DW_UT_skeleton = 4, DW_UT_split_compile, DW_UT_split_type };
enum { MAX_ATTRIBUTES = 128 };

/* How a form is stored, and what its value is. A form that is missing here has CLASS_ABSENT. */
static const struct form {
	enum read_kind read;
	enum attribute_class class;
	unsigned section; /* that the value is an offset or an index in, or 0 */
} forms[] = {
	[DW_FORM_addr] = { READ_ADDRESS, CLASS_ADDRESS, 0 },
	[DW_FORM_block2] = { READ_2, CLASS_BLOCK, 0 },
	[DW_FORM_block4] = { READ_4, CLASS_BLOCK, 0 },
	[DW_FORM_data2] = { READ_2, CLASS_NUMBER, 0 },
	[DW_FORM_data4] = { READ_4, CLASS_NUMBER, 0 },
	[DW_FORM_data8] = { READ_8, CLASS_NUMBER, 0 },
	[DW_FORM_string] = { READ_STRING, CLASS_STRING, 0 },
	[DW_FORM_block] = { READ_ULEB, CLASS_BLOCK, 0 },
	[DW_FORM_block1] = { READ_1, CLASS_BLOCK, 0 },
	[DW_FORM_data1] = { READ_1, CLASS_NUMBER, 0 },
	[DW_FORM_flag] = { READ_1, CLASS_NUMBER, 0 },
	[DW_FORM_sdata] = { READ_SLEB, CLASS_NUMBER, 0 },
	[DW_FORM_strp] = { READ_OFFSET, CLASS_STRING, DEBUG_STR },
	[DW_FORM_udata] = { READ_ULEB, CLASS_NUMBER, 0 },
	[DW_FORM_ref_addr] = { READ_OFFSET, CLASS_REFERENCE, DEBUG_INFO },
	[DW_FORM_ref1] = { READ_1, CLASS_REFERENCE, 0 },
	[DW_FORM_ref2] = { READ_2, CLASS_REFERENCE, 0 },
	[DW_FORM_ref4] = { READ_4, CLASS_REFERENCE, 0 },
	[DW_FORM_ref8] = { READ_8, CLASS_REFERENCE, 0 },
	[DW_FORM_ref_udata] = { READ_ULEB, CLASS_REFERENCE, 0 },
	[DW_FORM_sec_offset] = { READ_OFFSET, CLASS_NUMBER, 0 },
	[DW_FORM_exprloc] = { READ_ULEB, CLASS_BLOCK, 0 },
	[DW_FORM_flag_present] = { READ_NOTHING, CLASS_NUMBER, 0 },
	[DW_FORM_strx] = { READ_ULEB, CLASS_STRING, DEBUG_STR_OFFSETS },
	[DW_FORM_addrx] = { READ_ULEB, CLASS_ADDRESS, DEBUG_ADDR },
	[DW_FORM_ref_sup4] = { READ_4, CLASS_REFERENCE, DEBUG_COMMON + DEBUG_INFO },
	[DW_FORM_strp_sup] = { READ_OFFSET, CLASS_STRING, DEBUG_COMMON + DEBUG_STR },
	[DW_FORM_data16] = { READ_NOTHING, CLASS_BLOCK, 0 },
	[DW_FORM_line_strp] = { READ_OFFSET, CLASS_STRING, DEBUG_LINE_STR },
	[DW_FORM_ref_sig8] = { READ_8, CLASS_SIGNATURE, 0 },
	[DW_FORM_implicit_const] = { READ_NOTHING, CLASS_NUMBER, 0 },
	[DW_FORM_loclistx] = { READ_ULEB, CLASS_LIST, DEBUG_LOCLISTS },
	[DW_FORM_rnglistx] = { READ_ULEB, CLASS_LIST, DEBUG_RNGLISTS },
	[DW_FORM_ref_sup8] = { READ_8, CLASS_REFERENCE, DEBUG_COMMON + DEBUG_INFO },
	[DW_FORM_strx1] = { READ_1, CLASS_STRING, DEBUG_STR_OFFSETS },
	[DW_FORM_strx2] = { READ_2, CLASS_STRING, DEBUG_STR_OFFSETS },
	[DW_FORM_strx3] = { READ_3, CLASS_STRING, DEBUG_STR_OFFSETS },
	[DW_FORM_strx4] = { READ_4, CLASS_STRING, DEBUG_STR_OFFSETS },
	[DW_FORM_addrx1] = { READ_1, CLASS_ADDRESS, DEBUG_ADDR },
	[DW_FORM_addrx2] = { READ_2, CLASS_ADDRESS, DEBUG_ADDR },
	[DW_FORM_addrx3] = { READ_3, CLASS_ADDRESS, DEBUG_ADDR },
	[DW_FORM_addrx4] = { READ_4, CLASS_ADDRESS, DEBUG_ADDR },
};

static const struct {
	enum dw_attribute attribute;
	enum attribute_slot slot;
} slots[] = {
	{ DW_AT_sibling, ATTR_SIBLING },
	{ DW_AT_location, ATTR_LOCATION },
	{ DW_AT_name, ATTR_NAME },
	{ DW_AT_byte_size, ATTR_SIZE },
	{ DW_AT_bit_offset, ATTR_BIT_OFFSET },
	{ DW_AT_bit_size, ATTR_BIT_SIZE },
	{ DW_AT_stmt_list, ATTR_LOCATION },
	{ DW_AT_low_pc, ATTR_LOW },
	{ DW_AT_high_pc, ATTR_HIGH },
	{ DW_AT_language, ATTR_LANGUAGE },
	{ DW_AT_comp_dir, ATTR_DIRECTORY },
	{ DW_AT_const_value, ATTR_CONSTANT },
	{ DW_AT_producer, ATTR_PRODUCER },
	{ DW_AT_prototyped, ATTR_IS_PROTOTYPED },
	{ DW_AT_upper_bound, ATTR_UPPER_BOUND },
	{ DW_AT_abstract_origin, ATTR_ORIGIN },
	{ DW_AT_artificial, ATTR_IS_ARTIFICIAL },
	{ DW_AT_calling_convention, ATTR_CONVENTION },
	{ DW_AT_count, ATTR_COUNT },
	{ DW_AT_data_member_location, ATTR_LOCATION },
	{ DW_AT_decl_column, ATTR_COLUMN },
	{ DW_AT_decl_file, ATTR_FILE },
	{ DW_AT_decl_line, ATTR_LINE },
	{ DW_AT_declaration, ATTR_IS_DECLARATION },
	{ DW_AT_encoding, ATTR_ENCODING },
	{ DW_AT_external, ATTR_IS_EXTERNAL },
	{ DW_AT_frame_base, ATTR_LOCATION },
	{ DW_AT_specification, ATTR_SPECIFICATION },
	{ DW_AT_type, ATTR_TYPE },
	{ DW_AT_variable_parameter, ATTR_IS_RESULT },
	{ DW_AT_entry_pc, ATTR_ENTRY },
	{ DW_AT_ranges, ATTR_RANGES },
	{ DW_AT_call_column, ATTR_CALL_COLUMN },
	{ DW_AT_call_line, ATTR_CALL_LINE },
	{ DW_AT_signature, ATTR_SIGNATURE },
	{ DW_AT_data_bit_offset, ATTR_DATA_BIT_OFFSET },
	{ DW_AT_linkage_name, ATTR_LINKAGE_NAME },
	{ DW_AT_str_offsets_base, ATTR_BASES },
	{ DW_AT_addr_base, ATTR_BASES + 1 },
	{ DW_AT_rnglists_base, ATTR_BASES + 2 },
	{ DW_AT_dwo_name, ATTR_DWO_NAME },
	{ DW_AT_call_all_calls, ATTR_LISTS_CALLS },
	{ DW_AT_call_origin, ATTR_ORIGIN },
	{ DW_AT_alignment, ATTR_ALIGNMENT },
	{ DW_AT_deleted, ATTR_IS_DELETED },
	{ DW_AT_defaulted, ATTR_DEFAULTED },
	{ DW_AT_loclists_base, ATTR_BASES + 3 },
	{ DW_AT_MIPS_linkage_name, ATTR_LINKAGE_NAME },
	{ DW_AT_GNU_vector, ATTR_IS_VECTOR },
	{ DW_AT_GNU_all_call_sites, ATTR_LISTS_CALLS },
	{ DW_AT_GNU_dwo_name, ATTR_DWO_NAME },
	{ DW_AT_GNU_dwo_id, ATTR_DWO_ID },
	{ DW_AT_GNU_ranges_base, ATTR_BASES + 2 },
	{ DW_AT_GNU_addr_base, ATTR_BASES + 1 },
	{ DW_AT_GNU_locviews, ATTR_VIEWS },
	{ DW_AT_GNU_entry_view, ATTR_VIEWS },
	{ DW_AT_go_kind, ATTR_ENCODING },
};

/* One attribute of an abbreviation. */
struct attribute_rule {
	uint32_t offset; /* from the table's start to an implicit constant */
	uint16_t form;
	uint8_t slot;
};

struct entry_shape {
	uint32_t first_rule;
	uint16_t tag;
	uint8_t rule_count;
	bool has_children;
	bool has_code; /* it is a function with addresses */
};

/* A table of abbreviations, decoded as far as needed. Units may share one. */
struct abbreviations {
	uint64_t start, next;
	struct debug_list shapes, rules;
};

static enum attribute_slot slot_of(unsigned attribute, unsigned tag)
{
	/* Go's kind shares the slot of the encoding, which other types need for themselves. */
	if (attribute == DW_AT_go_kind && tag != DW_TAG_structure_type)
		return ATTR_IGNORED;
	for (size_t i = 0; i < COUNT_OF(slots); i++)
		if (slots[i].attribute == attribute)
			return slots[i].slot;
	return ATTR_IGNORED;
}

static void add_abbreviation(struct unit *unit)
{
	struct abbreviations *table = unit->abbreviations;
	struct debug_cursor cursor = { unit, table->next };
	struct entry_shape *item;

	/* Every known producer numbers them in order. */
	if (cursor_leb(&cursor) != table->shapes.count + 1)
		dwarf_damaged(unit->dwarf);
	item = list_add(unit->dwarf, &table->shapes, sizeof(*item));
	item->first_rule = (uint32_t)table->rules.count;
	item->tag = (uint16_t)cursor_leb(&cursor);
	item->has_children = cursor_byte(&cursor);
	for (;; item->rule_count++) {
		enum attribute_slot slot = slot_of((unsigned)cursor_leb(&cursor), item->tag);
		unsigned form = (unsigned)cursor_leb(&cursor);
		struct attribute_rule *rule;

		if (!form)
			break;
		rule = list_add(unit->dwarf, &table->rules, sizeof(*rule));
		*rule = (struct attribute_rule){ (uint32_t)(cursor.at - table->start),
						 (uint16_t)form, (uint8_t)slot };
		item->has_code |= item->tag == DW_TAG_subprogram &&
				  (rule->slot == ATTR_LOW || rule->slot == ATTR_RANGES);
		if (form == DW_FORM_implicit_const)
			cursor_leb(&cursor);
		if (item->rule_count == MAX_ATTRIBUTES)
			dwarf_damaged(unit->dwarf);
	}
	table->next = cursor.at;
}

/* A split unit states no bases. From DWARF 5 on, each of its tables has a header to skip. */
static void assume_bases(struct unit *unit)
{
	enum { AFTER_LENGTH_OF_STRINGS = 4, AFTER_LENGTH_OF_LISTS = 8 };
	unsigned length = unit->offset_size == 4 ? 4 : 12;

	*unit_base(unit, DEBUG_STR_OFFSETS) = length + AFTER_LENGTH_OF_STRINGS;
	*unit_base(unit, DEBUG_RNGLISTS) = length + AFTER_LENGTH_OF_LISTS;
	*unit_base(unit, DEBUG_LOCLISTS) = length + AFTER_LENGTH_OF_LISTS;
}

struct unit *unit_of_signature(const struct dwarf *dwarf, const struct split_file *split,
			       uint64_t signature)
{
	return number_table_get(&dwarf->by_number, signature, (uintptr_t)split);
}

static void read_header(struct unit *unit)
{
	struct dwarf *dwarf = unit->dwarf;
	struct debug_cursor cursor = { unit, unit->start };
	unsigned section = (unsigned)(unit->start >> POSITION_SECTION_SHIFT);
	unsigned type = section % DEBUG_SECTIONS == DEBUG_TYPES ? DW_UT_type : 0;
	uint64_t table;

	unit->file = section - section % DEBUG_SECTIONS;
	unit->end = cursor_table_end(&cursor);
	unit->version = (uint8_t)cursor_read(&cursor, READ_2);
	if (unit->version == 5) {
		type = cursor_byte(&cursor);
		unit->address_size = (uint8_t)cursor_byte(&cursor);
	}
	table = dwarf_position(unit->file + DEBUG_ABBREV, cursor_read(&cursor, READ_OFFSET));
	if (unit->version < 5)
		unit->address_size = (uint8_t)cursor_byte(&cursor);
	if (unit->version < 2 || unit->version > 5 ||
	    (unit->address_size != 4 && unit->address_size != 8))
		dwarf_damaged(dwarf);
	if (type == DW_UT_skeleton || type == DW_UT_split_compile)
		unit->split_id = cursor_read(&cursor, READ_8);
	if (type == DW_UT_type || type == DW_UT_split_type) {
		number_table_set(&dwarf->by_number, cursor_read(&cursor, READ_8),
				 (uintptr_t)dwarf_part(dwarf, section)->split, unit);
		cursor_read(&cursor, READ_OFFSET);
	}
	if (unit_is_split(unit) && unit->version == 5)
		assume_bases(unit);
	unit->top = cursor.at;

	unit->abbreviations = number_table_get(&dwarf->by_number, table, BY_POSITION);
	if (unit->abbreviations)
		return;
	unit->abbreviations = dwarf_allocate(dwarf, sizeof(*unit->abbreviations));
	unit->abbreviations->start = unit->abbreviations->next = table;
	number_table_set(&dwarf->by_number, table, BY_POSITION, unit->abbreviations);
}

/* Reads the headers of a section's units, up to the one that holds `position`. */
static struct debug_list *read_headers(struct dwarf *dwarf, uint64_t position)
{
	struct debug_section *section = dwarf_section(dwarf, position);
	uint64_t next;

	while ((next = position - (uint32_t)position + section->next_unit) <= position &&
	       dwarf_has_byte(dwarf, next)) {
		struct unit **unit = list_add(dwarf, &section->units, sizeof(void *));

		*unit = dwarf_allocate(dwarf, sizeof(**unit));
		(*unit)->dwarf = dwarf;
		(*unit)->start = next;
		read_header(*unit);
		section->next_unit = (uint32_t)(*unit)->end;
	}
	return &section->units;
}

static struct debug_list *read_all_headers(struct dwarf *dwarf, unsigned section)
{
	return read_headers(dwarf, dwarf_position(section + 1, 0) - 1);
}

void unit_read_headers(struct dwarf *dwarf, unsigned section)
{
	read_all_headers(dwarf, section);
}

static uint64_t unit_end(const void *units, size_t index)
{
	return ((struct unit *const *)units)[index]->end;
}

bool unit_next(struct dwarf *dwarf, unsigned section, size_t *index, struct debug_entry *top)
{
	const struct debug_list *units = read_all_headers(dwarf, section);

	if (*index == units->count)
		return false;
	entry_read_top(((struct unit **)units->items)[(*index)++], top);
	return !dwarf->damage;
}

static struct form describe_form(const struct unit *unit, unsigned number)
{
	switch (number) {
	case DW_FORM_GNU_addr_index:
		return forms[DW_FORM_addrx];
	case DW_FORM_GNU_str_index:
		return forms[DW_FORM_strx];
	case DW_FORM_GNU_ref_alt:
		return (struct form){ READ_OFFSET, CLASS_REFERENCE, DEBUG_COMMON + DEBUG_INFO };
	case DW_FORM_GNU_strp_alt:
		return forms[DW_FORM_strp_sup];
	case DW_FORM_ref_addr: /* DWARF 2 gave it the size of an address */
		return unit->version == 2
			       ? (struct form){ READ_ADDRESS, CLASS_REFERENCE, DEBUG_INFO }
			       : forms[number];
	default:
		return number < COUNT_OF(forms) ? forms[number] : (struct form){ 0 };
	}
}

/* From an offset or an index in a section to the value that the form's class calls for. */
static uint64_t resolve(struct unit *unit, unsigned section, uint64_t value)
{
	switch (section) {
	case DEBUG_ADDR:
	case DEBUG_RNGLISTS:
	case DEBUG_LOCLISTS:
		return unit_indexed(unit, section, value);
	case DEBUG_STR_OFFSETS:
		return dwarf_position(DEBUG_STR | unit->file, unit_indexed(unit, section, value));
	default:
		return dwarf_position(section | unit->file, value);
	}
}

enum attribute_class attribute_read(struct debug_cursor *cursor, unsigned number, uint64_t *result)
{
	struct unit *unit = cursor->unit;

	if (number == DW_FORM_indirect)
		number = (unsigned)cursor_leb(cursor);

	struct form form = describe_form(unit, number);
	uint64_t value = cursor_read(cursor, form.read);

	if (number == DW_FORM_flag_present)
		value = 1;
	else if (number == DW_FORM_data16)
		value = 16;
	if (form.class == CLASS_ABSENT)
		dwarf_damaged(unit->dwarf);
	else if (form.class == CLASS_BLOCK)
		value = cursor_skip(cursor, value);
	else if (form.section)
		value = resolve(unit, form.section, value);
	else if (form.class == CLASS_REFERENCE)
		value += unit->start;
	*result = value;
	return form.class;
}

/* Moves past the attributes, and reads only those whose length is not fixed. */
static void skip_attributes(struct debug_cursor *cursor, const struct entry_shape *shape)
{
	const struct unit *unit = cursor->unit;
	const struct attribute_rule *rules = unit->abbreviations->rules.items;

	for (unsigned i = 0; i < shape->rule_count; i++) {
		unsigned number = rules[shape->first_rule + i].form;
		struct form form = describe_form(unit, number);

		if (form.read == READ_OFFSET)
			cursor->at += unit->offset_size;
		else if (form.read <= READ_8 && form.class != CLASS_ABSENT &&
			 form.class != CLASS_BLOCK)
			cursor->at += form.read;
		else
			attribute_read(cursor, number, &(uint64_t){ 0 });
	}
}

/* The entry that ends a list of children has the tag 0. */
static void read_next(struct debug_entry *entry, bool is_for_code)
{
	struct unit *unit = entry->next.unit;
	struct abbreviations *table = unit->abbreviations;
	uint64_t code;

	entry->file_unit = unit_in_program(unit);
	entry->position = entry->next.at;
	entry->tag = 0;
	entry->has_children = false;
	code = entry->position < unit->end ? cursor_leb(&entry->next) : 0;
	while (code && table->shapes.count < code && !unit->dwarf->damage)
		add_abbreviation(unit);
	if (!code || unit->dwarf->damage)
		return;

	const struct entry_shape *shape = (struct entry_shape *)table->shapes.items + (code - 1);

	entry->tag = shape->tag;
	entry->has_children = shape->has_children;
	if (is_for_code && entry->tag != DW_TAG_inlined_subroutine && !shape->has_code) {
		entry->values[ATTR_ORIGIN] = 0;
		skip_attributes(&entry->next, shape);
		return;
	}
	memset(entry->classes, 0, sizeof(entry->classes));
	memset(entry->values, 0, sizeof(entry->values));
	for (unsigned i = 0; i < shape->rule_count; i++) {
		const struct attribute_rule *rule =
			(struct attribute_rule *)table->rules.items + shape->first_rule + i;
		struct debug_cursor constant = { unit, table->start + rule->offset };
		struct debug_cursor *cursor = &entry->next;
		unsigned form = rule->form;

		if (form == DW_FORM_implicit_const) {
			cursor = &constant;
			form = DW_FORM_sdata;
		}
		entry->classes[rule->slot] =
			(uint8_t)attribute_read(cursor, form, &entry->values[rule->slot]);
		entry->block_sizes[rule->slot] = (uint32_t)(cursor->at - entry->values[rule->slot]);
	}
}

static void read_at(struct unit *unit, uint64_t position, struct debug_entry *entry)
{
	*entry = (struct debug_entry){ .next = { unit, position } };
	read_next(entry, false);
}

void entry_read_top(struct unit *unit, struct debug_entry *top)
{
	/* The entry may use a base before it gives it, so the first time it is read twice. */
	for (bool was_open = false; !was_open; unit->is_open = true) {
		was_open = unit->is_open;
		read_at(unit, unit->top, top);
		if (unit->version < 5)
			unit->split_id = top->values[ATTR_DWO_ID];
		if (unit_is_split(unit))
			continue;
		memcpy(unit->bases, &top->values[ATTR_BASES], sizeof(unit->bases));
		unit->base_address = top->values[ATTR_LOW];
	}
}

void entry_read(struct dwarf *dwarf, uint64_t position, struct debug_entry *entry)
{
	const struct debug_list *units = read_headers(dwarf, position);
	size_t index = search_first(units->items, units->count, position + 1, unit_end);
	struct unit *unit =
		index < units->count ? ((struct unit **)units->items)[index] : &dwarf->no_unit;

	if (position && index == units->count)
		dwarf_damaged(dwarf);
	if (!unit->is_open || position == unit->start)
		entry_read_top(unit, entry);
	if (position != unit->start)
		read_at(unit, position, entry);
}

/* The position of the type with that signature, for a reference from `from`; or an invalid one. */
static uint64_t find_signature(const struct unit *from, uint64_t signature)
{
	struct dwarf *dwarf = from->dwarf;
	const struct split_file *split = dwarf_part(dwarf, from->file)->split;

	if (!split) {
		read_all_headers(dwarf, DEBUG_INFO);
		read_all_headers(dwarf, DEBUG_TYPES);
	} else if (!unit_of_signature(dwarf, split, signature)) {
		split_seek_type(from, signature);
	}

	struct unit *unit = unit_of_signature(dwarf, split, signature);

	if (!unit)
		return 1;

	/* The type's offset ends the header. */
	struct debug_cursor cursor = { unit, unit->top - unit->offset_size };

	return unit->start + cursor_read(&cursor, READ_OFFSET);
}

void entry_follow(const struct debug_entry *entry, enum attribute_slot slot,
		  struct debug_entry *target)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	uint64_t position = entry->values[slot];

	if (entry->classes[slot] == CLASS_SIGNATURE)
		position = find_signature(entry->next.unit, position);
	entry_read(dwarf, position, target);
}

/* Moves to the next entry that lies no deeper than `deepest`. */
static bool advance(struct debug_entry *entry, unsigned deepest, bool is_of_code)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;

	do {
		uint64_t sibling = entry->values[ATTR_SIBLING];

		if (entry->has_children && entry->depth >= deepest && sibling > entry->next.at)
			entry->next.at = sibling;
		else
			entry->depth += entry->has_children;
		if (entry->depth >= MAX_ENTRY_DEPTH)
			dwarf_damaged(dwarf);
		if (!entry->depth || dwarf->damage)
			return false;
		read_next(entry, is_of_code);
		entry->depth -= !entry->tag;
	} while (!entry->tag || entry->depth > deepest);
	return true;
}

bool entry_next(struct debug_entry *entry, bool enters)
{
	return advance(entry, entry->depth + (enters || !entry->depth), false);
}

bool entry_next_of_code(struct debug_entry *entry)
{
	return advance(entry, MAX_ENTRY_DEPTH, true);
}

uint64_t entry_inherit(struct debug_entry *entry)
{
	struct debug_entry origin = *entry;
	uint64_t abstract = entry->position;

	for (unsigned count = 0; origin.classes[ATTR_ORIGIN] || origin.classes[ATTR_SPECIFICATION];
	     count++) {
		if (count == MAX_CHAIN)
			dwarf_damaged(entry->next.unit->dwarf);
		if (origin.classes[ATTR_ORIGIN])
			abstract = origin.values[ATTR_ORIGIN];
		entry_follow(&origin,
			     origin.classes[ATTR_ORIGIN] ? ATTR_ORIGIN : ATTR_SPECIFICATION,
			     &origin);
		if (!entry->classes[ATTR_FILE])
			entry->file_unit = origin.file_unit;
		for (unsigned i = 0; i < ATTR_ORIGIN; i++) {
			if (entry->classes[i])
				continue;
			entry->classes[i] = origin.classes[i];
			entry->values[i] = origin.values[i];
			entry->block_sizes[i] = origin.block_sizes[i];
		}
	}
	return abstract;
}

uint64_t entry_read_inherited(struct dwarf *dwarf, uint64_t position, struct debug_entry *entry)
{
	entry_read(dwarf, position, entry);
	return entry_inherit(entry);
}

const char *entry_string(const struct debug_entry *entry, enum attribute_slot slot)
{
	return dwarf_string(entry->next.unit->dwarf, entry->values[slot]);
}

const char *entry_symbol(const struct debug_entry *entry)
{
	const char *symbol = entry_string(entry, ATTR_LINKAGE_NAME);

	/* glibc renames functions so for its own calls. */
	return symbol && !has_prefix(symbol, "__GI_") ? symbol : entry_string(entry, ATTR_NAME);
}
