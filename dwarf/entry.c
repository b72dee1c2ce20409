#include "dwarf/entry.h"

#include <stdlib.h>

#include "support/search.h"

enum { FORM_INDIRECT = 0x16, FORM_PRESENT = 0x19, FORM_DATA16 = 0x1e, FORM_IMPLICIT = 0x21 };
enum { FORM_SDATA = 0x0d, FORM_REF_ADDR = 0x10, FORM_GNU_REF_ALT = 0x1f20, FORM_AFTER_LAST = 0x2d };
enum { UNIT_TYPE = 2, UNIT_SKELETON = 4, MAX_ATTRIBUTES = 128 };

/*
 * By form, with dwz's two at the end: its encoding for cursor_read(), and its class. Beside the
 * classes of entry.h, u is an offset in the unit, p a position, and a capital letter an offset or
 * an index in the section of that number, counted from @.
 */
static const char form_encodings[] = "?a?24248zu111souo1248u?ou-uu4o-o8-uu812341234oo";
static const char form_classes[] = "?a?bbnnnpbbnnnDnAuuuuu?nbnJKQTbEgnMLQJJJJKKKKQT";

/* DWARF's number of an attribute is cut to 8 bits: see short_number(). */
static const uint8_t slots[][2] = {
	{ 0x03, ATTR_NAME },
	{ 0x49, ATTR_TYPE },
	{ 0x3a, ATTR_FILE },
	{ 0x3b, ATTR_LINE },
	{ 0x39, ATTR_COLUMN },
	{ 0x6e, ATTR_LINKAGE_NAME },
	{ 0xa7, ATTR_LINKAGE_NAME },
	{ 0x1c, ATTR_CONSTANT },
	{ 0x4b, ATTR_IS_RESULT },
	{ 0x31, ATTR_ORIGIN },
	{ 0x47, ATTR_SPECIFICATION },
	{ 0x01, ATTR_SIBLING },
	{ 0x02, ATTR_LOCATION },
	{ 0x40, ATTR_LOCATION },
	{ 0x38, ATTR_LOCATION },
	{ 0x10, ATTR_LOCATION },
	{ 0x11, ATTR_LOW },
	{ 0x12, ATTR_HIGH },
	{ 0x55, ATTR_RANGES },
	{ 0x52, ATTR_ENTRY },
	{ 0xd7, ATTR_VIEWS },
	{ 0xd8, ATTR_VIEWS },
	{ 0x3c, ATTR_IS_DECLARATION },
	{ 0x0b, ATTR_SIZE },
	{ 0x3e, ATTR_ENCODING },
	{ 0xa0, ATTR_ENCODING },
	{ 0x0d, ATTR_BIT_SIZE },
	{ 0x0c, ATTR_BIT_OFFSET },
	{ 0x6b, ATTR_DATA_BIT_OFFSET },
	{ 0x1b, ATTR_DIRECTORY },
	{ 0x76, ATTR_DWO_NAME },
	{ 0xd0, ATTR_DWO_NAME },
	{ 0x72, ATTR_BASES },
	{ 0x73, ATTR_BASES + 1 },
	{ 0x74, ATTR_BASES + 2 },
	{ 0x8c, ATTR_BASES + 3 },
	{ 0x59, ATTR_CALL_LINE },
	{ 0x57, ATTR_CALL_COLUMN },
	{ 0x37, ATTR_COUNT },
	{ 0x2f, ATTR_UPPER_BOUND },
	{ 0x69, ATTR_SIGNATURE },
};

/* One attribute of an abbreviation. */
struct attribute_rule {
	uint32_t offset; /* from the table's start to an implicit constant */
	uint16_t form;
	uint8_t slot;
};

struct abbreviation {
	uint32_t first_rule;
	uint16_t tag;
	uint8_t rule_count;
	bool has_children;
};

/* Decoded as far as needed. Units may share one. */
struct abbreviations {
	uint64_t start, next;
	struct abbreviation *items;
	struct attribute_rule *rules;
	size_t count, rule_count;
};

/* Of the extensions only MIPS_linkage_name, Go's kind and a few of GNU's are wanted. */
static uint64_t short_number(uint64_t number)
{
	if (number == 0x2007 || number == 0x2900 || number >> 4 == 0x213)
		return (uint8_t)(number + 0xa0);
	return number < 0xa0 ? number : 0;
}

static void add_abbreviation(struct unit *unit)
{
	struct abbreviations *table = unit->abbreviations;
	struct debug_cursor cursor = { unit, table->next };
	struct abbreviation *item;

	/* Every known producer numbers them in order. */
	if (cursor_leb(&cursor) != table->count + 1)
		dwarf_damaged(unit->dwarf);
	table->items = dwarf_grow(unit->dwarf, table->items, table->count, sizeof(*item));
	item = &table->items[table->count++];
	item->first_rule = (uint32_t)table->rule_count;
	item->tag = (uint16_t)cursor_leb(&cursor);
	item->has_children = cursor_byte(&cursor);
	for (item->rule_count = 0;; item->rule_count++) {
		uint64_t number = short_number(cursor_leb(&cursor)), form = cursor_leb(&cursor);
		struct attribute_rule *rule;

		if (!form)
			break;
		table->rules = grow(table->rules, table->rule_count, sizeof(*rule));
		rule = &table->rules[table->rule_count++];
		*rule = (struct attribute_rule){ (uint32_t)(cursor.at - table->start),
						 (uint16_t)form, ATTR_IGNORED };
		for (unsigned i = 0; i < COUNT_OF(slots); i++)
			if (slots[i][0] == number)
				rule->slot = slots[i][1];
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
	unsigned section = (unsigned)(unit->start >> POSITION_OFFSET_BITS);
	uint64_t type = section == DEBUG_TYPES ? UNIT_TYPE : 0, table;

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
		number_table_set(&dwarf->signatures, cursor_read(&cursor, '8'), 0, unit);
	if (type == UNIT_TYPE)
		cursor_read(&cursor, 'o');
	unit->top = cursor.at;

	unit->abbreviations = number_table_get(&dwarf->abbreviations, table, 0);
	if (unit->abbreviations)
		return;
	unit->abbreviations = allocate(1, sizeof(*unit->abbreviations));
	unit->abbreviations->start = unit->abbreviations->next = table;
	number_table_set(&dwarf->abbreviations, table, 0, unit->abbreviations);
}

/* Reads the headers of a section's units, up to the one that holds `position`. */
static struct debug_section *read_headers(struct dwarf *dwarf, uint64_t position)
{
	struct debug_section *section = dwarf_section(dwarf, position);
	uint64_t next = section->unit_count
				? section->units[section->unit_count - 1]->end
				: position >> POSITION_OFFSET_BITS << POSITION_OFFSET_BITS;

	while (next <= position && dwarf_has_byte(dwarf, next)) {
		struct unit *unit = allocate(1, sizeof(*unit));

		section->units =
			dwarf_grow(dwarf, section->units, section->unit_count, sizeof(void *));
		section->units[section->unit_count++] = unit;
		unit->dwarf = dwarf;
		unit->start = next;
		read_header(unit);
		next = unit->end;
	}
	return section;
}

static struct debug_section *read_all_headers(struct dwarf *dwarf, unsigned section)
{
	return read_headers(dwarf, dwarf_position(section + 1, 0) - 1);
}

static uint64_t unit_end(const void *units, size_t index)
{
	return ((struct unit *const *)units)[index]->end;
}

bool unit_next(struct dwarf *dwarf, unsigned section, size_t *index, struct debug_entry *top)
{
	struct debug_section *units = read_all_headers(dwarf, section);

	if (*index == units->unit_count)
		return false;
	entry_read(dwarf, units->units[(*index)++]->top, top);
	return !dwarf->damage;
}

void attribute_read(struct debug_cursor *cursor, uint64_t form, struct attribute *attribute)
{
	struct unit *unit = cursor->unit;
	uint64_t value;
	char class;

	if (form == FORM_INDIRECT)
		form = cursor_leb(cursor);
	if (form - FORM_GNU_REF_ALT < 2)
		form -= FORM_GNU_REF_ALT - FORM_AFTER_LAST;
	else if (form >= FORM_AFTER_LAST)
		form = 0;
	class = form_classes[form];
	value = cursor_read(cursor, form == FORM_REF_ADDR && unit->version == 2
					    ? (char)'a'
					    : form_encodings[form]);
	if (form == FORM_PRESENT)
		value = 1;
	if (class == '?') {
		dwarf_damaged(unit->dwarf);
	} else if (class == CLASS_BLOCK) {
		attribute->length = form == FORM_DATA16 ? 16 : (uint32_t)value;
		value = cursor_skip(cursor, attribute->length);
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
	attribute->value = value;
	attribute->class = class;
}

/* The entry that ends a list of children has the tag 0. */
static void read_next(struct debug_entry *entry)
{
	struct unit *unit = entry->file_unit = entry->next.unit;
	struct abbreviations *table = unit->abbreviations;
	uint64_t code;

	entry->position = entry->next.at;
	entry->tag = entry->has_children = false;
	code = entry->position < unit->end ? cursor_leb(&entry->next) : 0;
	while (table->count < code && !unit->dwarf->damage)
		add_abbreviation(unit);
	if (!code || unit->dwarf->damage)
		return;

	struct abbreviation item = table->items[code - 1];

	memset(entry->at, 0, sizeof(entry->at));
	entry->tag = item.tag;
	entry->has_children = item.has_children;
	for (unsigned i = 0; i < item.rule_count; i++) {
		const struct attribute_rule *rule = &table->rules[item.first_rule + i];
		struct debug_cursor constant = { unit, table->start + rule->offset };
		bool is_implicit = rule->form == FORM_IMPLICIT;

		attribute_read(is_implicit ? &constant : &entry->next,
			       is_implicit ? FORM_SDATA : rule->form, &entry->at[rule->slot]);
	}
}

void entry_read(struct dwarf *dwarf, uint64_t position, struct debug_entry *entry)
{
	struct debug_section *section = read_headers(dwarf, position);
	size_t index = search_first(section->units, section->unit_count, position + 1, unit_end);
	struct unit *unit;

	*entry = (struct debug_entry){ .next.unit = &dwarf->no_unit };
	if (index == section->unit_count || dwarf->damage) {
		if (position)
			dwarf_damaged(dwarf);
		return;
	}
	entry->next.unit = unit = section->units[index];
	while (!unit->is_open) { /* twice, for the bases */
		entry->next.at = unit->top;
		read_next(entry);
		for (unsigned i = 0; i < COUNT_OF(unit->bases); i++)
			unit->bases[i] = entry->at[ATTR_BASES + i].value;
		unit->is_open = unit->has_bases;
		unit->has_bases = true;
		unit->base_address = entry->at[ATTR_LOW].value;
	}
	entry->next.at = position == unit->start ? unit->top : position;
	read_next(entry);
}

void entry_follow(struct dwarf *dwarf, const struct attribute *reference, struct debug_entry *entry)
{
	uint64_t position = reference->value;

	if (reference->class == CLASS_SIGNATURE) {
		read_all_headers(dwarf, DEBUG_INFO);
		read_all_headers(dwarf, DEBUG_TYPES);

		struct unit *unit = number_table_get(&dwarf->signatures, position, 0);

		position = 1;
		if (unit) { /* the type's offset ends the header */
			struct debug_cursor cursor = { unit, unit->top - unit->offset_size };

			position = unit->start + cursor_read(&cursor, 'o');
		}
	}
	entry_read(dwarf, position, entry);
}

bool entry_next(struct debug_entry *entry, bool enters)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	unsigned deepest = entry->depth + (enters || !entry->depth);

	do {
		uint64_t sibling = entry->at[ATTR_SIBLING].value;

		if (entry->has_children && entry->depth >= deepest && sibling > entry->next.at)
			entry->next.at = sibling;
		else
			entry->depth += entry->has_children;
		if (entry->depth >= MAX_ENTRY_DEPTH)
			dwarf_damaged(dwarf);
		if (!entry->depth || dwarf->damage)
			return false;
		read_next(entry);
		entry->depth -= !entry->tag;
	} while (!entry->tag || entry->depth > deepest);
	return true;
}

uint64_t entry_inherit(struct debug_entry *entry)
{
	struct dwarf *dwarf = entry->next.unit->dwarf;
	struct debug_entry origin;
	const struct attribute *at = entry->at;
	uint64_t abstract = entry->position, next;

	for (unsigned count = 0; (next = at[ATTR_ORIGIN].value | at[ATTR_SPECIFICATION].value);
	     at = origin.at) {
		if (at[ATTR_ORIGIN].class)
			abstract = next = at[ATTR_ORIGIN].value;
		if (++count == MAX_CHAIN)
			dwarf_damaged(dwarf);
		entry_read(dwarf, next, &origin);
		if (!entry->at[ATTR_FILE].class)
			entry->file_unit = origin.next.unit;
		for (unsigned i = 0; i < ATTR_ORIGIN; i++)
			if (!entry->at[i].class)
				entry->at[i] = origin.at[i];
	}
	return abstract;
}

const char *entry_name(const struct debug_entry *entry)
{
	return dwarf_string(entry->next.unit->dwarf, entry->at[ATTR_NAME].value);
}

struct dwarf *dwarf_open(const struct elf *program, const struct elf *debug,
			 const struct elf *common)
{
	struct dwarf *dwarf = allocate(1, sizeof(*dwarf));

	dwarf->program = program;
	dwarf->debug = debug;
	dwarf->common = common;
	dwarf->arch = arch_of(program);
	dwarf->no_unit.dwarf = dwarf;
	go_table_open(&dwarf->go, program);
	return dwarf;
}

void dwarf_close(struct dwarf *dwarf)
{
	if (!dwarf)
		return;
	for (struct debug_section *section = dwarf->sections;
	     section < dwarf->sections + DEBUG_SECTIONS; section++) {
		while (section->unit_count) {
			struct unit *unit = section->units[--section->unit_count];

			free(unit->abbreviations->items);
			free(unit->abbreviations->rules);
			unit->abbreviations->items = NULL;
			unit->abbreviations->rules = NULL;
			free(unit->functions.items);
			free(unit->files);
			free(unit);
		}
		free(section->units);
		unpack_free(&section->data);
	}
	number_table_free_items(&dwarf->abbreviations);
	free(dwarf->signatures.slots);
	free(dwarf->definitions.items);
	free(dwarf->units.items);
	free(dwarf->frames.items);
	pool_free(&dwarf->pool);
	free(dwarf);
}
