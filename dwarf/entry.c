#include "dwarf/entry.h"

#include "support/search.h"
#include "support/strview.h"

enum {
	FORM_ADDR = 0x01,
	FORM_INDIRECT = 0x16,
	FORM_PRESENT = 0x19,
	FORM_DATA16 = 0x1e,
	FORM_IMPLICIT = 0x21
};
enum { FORM_SDATA = 0x0d, FORM_REF_ADDR = 0x10, FORM_GNU_REF_ALT = 0x1f20, FORM_AFTER_LAST = 0x2d };
enum { UNIT_TYPE = 2, UNIT_SKELETON = 4, MAX_ATTRIBUTES = 128 };

/*
 * By form, with dwz's two at the end: its encoding for cursor_read(), and its class. Beside the
 * classes of entry.h, u is an offset in the unit, p a position, and a capital letter an offset or
 * an index in the section of that number, counted from @.
 */
static const char *const form_encodings = "?a?24248zu111souo1248u?ou-uu4o-o8-uu812341234oo";
static const char *const form_classes = "?a?bbnnnpbbnnnDnAuuuuu?nbnJKQTbEgnMLQJJJJKKKKQT";

/* DWARF's number of an attribute is cut to 8 bits: see short_number(). */
static const uint8_t slots[][2] = {
	{ 0x03, ATTR_NAME },          { 0x49, ATTR_TYPE },        { 0x3a, ATTR_FILE },
	{ 0x3b, ATTR_LINE },          { 0x39, ATTR_COLUMN },      { 0x6e, ATTR_LINKAGE_NAME },
	{ 0xa7, ATTR_LINKAGE_NAME },  { 0x1c, ATTR_CONSTANT },    { 0x4b, ATTR_IS_RESULT },
	{ 0x31, ATTR_ORIGIN },        { 0x7f, ATTR_ORIGIN },      { 0x47, ATTR_SPECIFICATION },
	{ 0x01, ATTR_SIBLING },       { 0x02, ATTR_LOCATION },    { 0x40, ATTR_LOCATION },
	{ 0x38, ATTR_LOCATION },      { 0x10, ATTR_LOCATION },    { 0x11, ATTR_LOW },
	{ 0x12, ATTR_HIGH },          { 0x55, ATTR_RANGES },      { 0x52, ATTR_ENTRY },
	{ 0xd7, ATTR_VIEWS },         { 0xd8, ATTR_VIEWS },       { 0x3c, ATTR_IS_DECLARATION },
	{ 0x0b, ATTR_SIZE },          { 0x3e, ATTR_ENCODING },    { 0xa0, ATTR_ENCODING },
	{ 0x0d, ATTR_BIT_SIZE },      { 0x0c, ATTR_BIT_OFFSET },  { 0x6b, ATTR_DATA_BIT_OFFSET },
	{ 0x1b, ATTR_DIRECTORY },     { 0x76, ATTR_DWO_NAME },    { 0xd0, ATTR_DWO_NAME },
	{ 0x72, ATTR_BASES },         { 0x73, ATTR_BASES + 1 },   { 0x74, ATTR_BASES + 2 },
	{ 0x8c, ATTR_BASES + 3 },     { 0x59, ATTR_CALL_LINE },   { 0x57, ATTR_CALL_COLUMN },
	{ 0x37, ATTR_COUNT },         { 0x2f, ATTR_UPPER_BOUND }, { 0x69, ATTR_SIGNATURE },
	{ 0x34, ATTR_IS_ARTIFICIAL }, { 0x3f, ATTR_IS_EXTERNAL }, { 0x27, ATTR_IS_PROTOTYPED },
	{ 0x36, ATTR_CONVENTION },    { 0x88, ATTR_ALIGNMENT },   { 0x25, ATTR_PRODUCER },
	{ 0x13, ATTR_LANGUAGE },      { 0x8b, ATTR_DEFAULTED },   { 0x8a, ATTR_IS_DELETED },
	{ 0x7a, ATTR_LISTS_CALLS },   { 0xb7, ATTR_LISTS_CALLS }, { 0xa8, ATTR_IS_VECTOR },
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

/* Decoded as far as needed. Units may share one. */
struct abbreviations {
	uint64_t start, next;
	struct debug_list shapes, rules;
};

/* Of the extensions only MIPS_linkage_name, a few of GNU's, and Go's kind of a struct are wanted.
 * The kind takes the slot of the encoding. */
static unsigned short_number(unsigned number, unsigned tag)
{
	if (number == 0x2107) /* GNU_vector, whose low byte is that of MIPS_linkage_name */
		return 0xa8;
	if (number == 0x2007 || number == 0x2117 || (number == 0x2900 && tag == TAG_STRUCT) ||
	    number >> 4 == 0x213)
		return (uint8_t)(number + 0xa0);
	return number < 0xa0 ? number : 0;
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
		unsigned number = short_number((unsigned)cursor_leb(&cursor), item->tag);
		unsigned form = (unsigned)cursor_leb(&cursor);
		struct attribute_rule *rule;

		if (!form)
			break;
		rule = list_add(unit->dwarf, &table->rules, sizeof(*rule));
		*rule = (struct attribute_rule){ (uint32_t)(cursor.at - table->start),
						 (uint16_t)form, ATTR_IGNORED };
		for (unsigned i = 0; i < COUNT_OF(slots) && rule->slot == ATTR_IGNORED; i++)
			if (slots[i][0] == number)
				rule->slot = slots[i][1];
		item->has_code |= item->tag == TAG_FUNCTION &&
				  (rule->slot == ATTR_LOW || rule->slot == ATTR_RANGES);
		if (form == FORM_IMPLICIT)
			cursor_leb(&cursor);
		if (item->rule_count == MAX_ATTRIBUTES)
			dwarf_damaged(unit->dwarf);
	}
	table->next = cursor.at;
}

static void read_header(struct unit *unit)
{
	struct dwarf *dwarf = unit->dwarf;
	struct debug_cursor cursor = { unit, unit->start };
	unsigned section = (unsigned)(unit->start >> POSITION_SECTION_SHIFT);
	unsigned type = section == DEBUG_TYPES ? UNIT_TYPE : 0;
	uint64_t table;

	unit->file = section & DEBUG_COMMON;
	unit->end = cursor_table_end(&cursor);
	unit->version = (uint8_t)cursor_read(&cursor, '2');
	if (unit->version == 5) {
		type = cursor_byte(&cursor);
		unit->address_size = (uint8_t)cursor_byte(&cursor);
	}
	table = dwarf_position(unit->file + DEBUG_ABBREV, cursor_read(&cursor, 'o'));
	if (unit->version < 5)
		unit->address_size = (uint8_t)cursor_byte(&cursor);
	if (unit->version - 2U > 3 || (unit->address_size != 4 && unit->address_size != 8))
		dwarf_damaged(dwarf);
	if (type == UNIT_TYPE || type == UNIT_SKELETON)
		number_table_set(&dwarf->by_number, cursor_read(&cursor, '8'), BY_SIGNATURE, unit);
	if (type == UNIT_TYPE)
		cursor_read(&cursor, 'o');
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

char attribute_read(struct debug_cursor *cursor, unsigned form, uint64_t *result)
{
	struct unit *unit = cursor->unit;
	uint64_t value;
	char class;

	if (form == FORM_INDIRECT)
		form = (unsigned)cursor_leb(cursor);
	if (form - FORM_GNU_REF_ALT < 2)
		form -= FORM_GNU_REF_ALT - FORM_AFTER_LAST;
	else if (form >= FORM_AFTER_LAST)
		form = 0;
	class = form_classes[form];
	value = cursor_read(
		cursor,
		form_encodings[form == FORM_REF_ADDR && unit->version == 2 ? FORM_ADDR : form]);
	if (form == FORM_PRESENT)
		value = 1;
	if (class == '?') {
		dwarf_damaged(unit->dwarf);
	} else if (class == CLASS_BLOCK) {
		if (form == FORM_DATA16)
			value = 16;
		value = cursor_skip(cursor, value) | value << POSITION_LENGTH_SHIFT;
	} else if (class == 'u') {
		value += unit->start;
	} else if (class <= 'Z') {
		unsigned section = (unsigned)(class - '@');

		if (section >= DEBUG_STR_OFFSETS && section < DEBUG_COMMON)
			value = unit_indexed(unit, section, value);
		if (section == DEBUG_STR_OFFSETS)
			section = DEBUG_STR;
		if (section == DEBUG_ADDR)
			class = CLASS_ADDRESS;
		else if (section != DEBUG_RNGLISTS && section != DEBUG_LOCLISTS)
			value = dwarf_position(section | unit->file, value);
	}
	*result = value;
	return class;
}

/* Moves past the attributes, and reads only those whose length is not fixed. */
static void skip_attributes(struct debug_cursor *cursor, const struct entry_shape *shape)
{
	const struct unit *unit = cursor->unit;

	for (unsigned i = 0; i < shape->rule_count; i++) {
		unsigned form = ((struct attribute_rule *)
					 unit->abbreviations->rules.items)[shape->first_rule + i]
					.form;
		bool is_plain = form < FORM_AFTER_LAST && form != FORM_REF_ADDR &&
				form_classes[form] != CLASS_BLOCK;
		int encoding = is_plain ? form_encodings[form] : '?';

		if (encoding >= '1' && encoding <= '8')
			cursor->at += (unsigned)(encoding - '0');
		else if (encoding == 'o')
			cursor->at += unit->offset_size;
		else if (encoding != '-')
			attribute_read(cursor, form, &(uint64_t){ 0 });
	}
}

/* The entry that ends a list of children has the tag 0. */
static void read_next(struct debug_entry *entry, bool is_for_code)
{
	struct unit *unit = entry->file_unit = entry->next.unit;
	struct abbreviations *table = unit->abbreviations;
	uint64_t code;

	entry->position = entry->next.at;
	entry->tag = entry->has_children = false;
	code = entry->position < unit->end ? cursor_leb(&entry->next) : 0;
	while (code && table->shapes.count < code && !unit->dwarf->damage)
		add_abbreviation(unit);
	if (!code || unit->dwarf->damage)
		return;

	const struct entry_shape *shape = (struct entry_shape *)table->shapes.items + (code - 1);

	entry->tag = shape->tag;
	entry->has_children = shape->has_children;
	if (is_for_code && entry->tag != TAG_INLINED && !shape->has_code) {
		entry->values[ATTR_ORIGIN] = 0;
		skip_attributes(&entry->next, shape);
		return;
	}
	memset(entry->classes, 0,
	       offsetof(struct debug_entry, file_unit) - offsetof(struct debug_entry, classes));
	for (unsigned i = 0; i < shape->rule_count; i++) {
		const struct attribute_rule *rule =
			(struct attribute_rule *)table->rules.items + shape->first_rule + i;
		struct debug_cursor constant = { unit, table->start + rule->offset };
		struct debug_cursor *cursor = &entry->next;
		unsigned form = rule->form;

		if (form == FORM_IMPLICIT) {
			cursor = &constant;
			form = FORM_SDATA;
		}
		entry->classes[rule->slot] =
			attribute_read(cursor, form, &entry->values[rule->slot]);
	}
}

static void read_at(struct unit *unit, uint64_t position, struct debug_entry *entry)
{
	*entry = (struct debug_entry){ .next = { unit, position } };
	read_next(entry, false);
}

void entry_read_top(struct unit *unit, struct debug_entry *top)
{
	/* It may use a base before it gives it, so the first time it is read twice. */
	for (bool was_open = false; !was_open; unit->is_open = true) {
		was_open = unit->is_open;
		read_at(unit, unit->top, top);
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

void entry_follow(const struct debug_entry *entry, enum attribute_slot slot,
		  struct debug_entry *target)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	uint64_t position = entry->values[slot];

	if (entry->classes[slot] == CLASS_SIGNATURE) {
		read_all_headers(dwarf, DEBUG_INFO);
		read_all_headers(dwarf, DEBUG_TYPES);

		struct unit *unit = number_table_get(&dwarf->by_number, position, BY_SIGNATURE);

		position = 1;
		if (unit) { /* the type's offset ends the header */
			struct debug_cursor cursor = { unit, unit->top - unit->offset_size };

			position = unit->start + cursor_read(&cursor, 'o');
		}
	}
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

	for (unsigned count = 0; origin.classes[ATTR_ORIGIN] | origin.classes[ATTR_SPECIFICATION];
	     count++) {
		if (count == MAX_CHAIN)
			dwarf_damaged(entry->next.unit->dwarf);
		if (origin.classes[ATTR_ORIGIN])
			abstract = origin.values[ATTR_ORIGIN];
		entry_follow(&origin,
			     origin.classes[ATTR_ORIGIN] ? ATTR_ORIGIN : ATTR_SPECIFICATION,
			     &origin);
		if (!entry->classes[ATTR_FILE])
			entry->file_unit = origin.next.unit;
		for (unsigned i = 0; i < ATTR_ORIGIN; i++) {
			if (entry->classes[i])
				continue;
			entry->classes[i] = origin.classes[i];
			entry->values[i] = origin.values[i];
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
