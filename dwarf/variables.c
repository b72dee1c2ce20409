#include "dwarf/variables.h"

#include <errno.h>
#include <stdlib.h>

#include "support/nametable.h"
#include "support/prefix.h"
#include "support/report.h"
#include "support/roll.h"

enum { MAX_KNOWN_LENGTH = 600 };

struct visible {
	const char *name;
	uint64_t position;
	unsigned depth;
	bool is_parameter;
};

/* One variable for each name, in the source's order. */
struct sight {
	struct dwarf *dwarf;
	const struct dwarf_site *site;
	struct visible *items;
	struct name_table names;
	bool with_locals;
};

void known_add(char **known, const char *name)
{
	size_t length = *known ? strlen(*known) : 0;

	if (length < MAX_KNOWN_LENGTH)
		text_extend(known, ", ", name);
	else if ((*known)[length - 1] != '.')
		text_extend(known, ", ", "...");
}

void known_refuse(struct dwarf *dwarf, char *known, int error, const char *kind, struct word name)
{
	if (!dwarf->refusal)
		dwarf_refuse(dwarf, error,
			     failure("no %s '%.*s'; there %s%s", kind, (int)name.length, name.start,
				     known ? "is " : "are none", known ? known : ""));
	free(known);
}

static void add(struct sight *sight, struct debug_entry *variable, unsigned depth)
{
	size_t count = sight->names.count;
	struct name_slot *slot;

	entry_inherit(variable);

	const char *name = entry_name(variable);
	bool is_parameter = variable->tag == TAG_PARAMETER && !variable->at[ATTR_IS_RESULT].value;

	if (!name || (!is_parameter && !sight->with_locals))
		return;
	/* A block's addresses may take in lines before its variables exist. */
	if (sight->site->line && variable->at[ATTR_LINE].value > sight->site->line &&
	    variable->tag != TAG_PARAMETER)
		return;
	slot = name_table_add(&sight->names, name);
	if (sight->names.count > count) {
		slot->value = (uint32_t)count;
		sight->items = dwarf_grow(sight->dwarf, sight->items, count, sizeof(*sight->items));
	} else if (sight->items[slot->value].depth > depth) {
		return;
	}
	sight->items[slot->value] =
		(struct visible){ name, variable->position, depth, is_parameter };
}

/* The abstract origin goes first: it has the source's order, and what the copy has lost. */
static void add_scope(struct sight *sight, uint64_t position, unsigned depth)
{
	struct debug_entry entry;

	entry_read(sight->dwarf, position, &entry);
	if (depth > MAX_ENTRY_DEPTH)
		dwarf_damaged(sight->dwarf);
	for (uint64_t scope = entry_inherit(&entry);; scope = position) {
		for (entry_read(sight->dwarf, scope, &entry); entry_next(&entry, false);) {
			if (entry.tag == TAG_PARAMETER || entry.tag == TAG_VARIABLE)
				add(sight, &entry, depth);
			else if (entry.tag == TAG_BLOCK && sight->with_locals &&
				 scope == position &&
				 ranges_contact(&entry, sight->site->address) == CONTACT_INSIDE)
				add_scope(sight, entry.position, depth + 1);
		}
		if (scope == position)
			break;
	}
}

/* Returns how many there are. The caller frees the items. */
static size_t look(struct sight *sight)
{
	size_t count;

	add_scope(sight, sight->site->scope, 0);
	count = sight->names.count;
	name_table_free(&sight->names);
	return sight->dwarf->damage ? 0 : count;
}

const char *dwarf_each_variable(struct dwarf *dwarf, const struct dwarf_site *site,
				bool with_locals, void (*visit)(const char *name, void *context),
				void *context)
{
	struct sight sight = { .dwarf = dwarf, .site = site, .with_locals = with_locals };
	size_t count;

	dwarf_begin(dwarf);
	count = look(&sight);
	for (size_t i = 0; i < 2 * count; i++)
		if (sight.items[i % count].is_parameter == (i < count))
			visit(sight.items[i % count].name, context);
	free(sight.items);
	return dwarf_end(dwarf);
}

/* One that the scope's unit defines, outside any namespace; or 0. */
static uint64_t find_global(struct dwarf *dwarf, uint64_t scope, struct word name)
{
	struct debug_entry entry;

	entry_read(dwarf, scope, &entry);
	for (entry_read(dwarf, entry.next.unit->top, &entry); entry_next(&entry, false);) {
		if (entry.tag != TAG_VARIABLE || entry.at[ATTR_IS_DECLARATION].class)
			continue;
		entry_inherit(&entry);

		const char *own = entry_name(&entry);
		const char *symbol = dwarf_string(dwarf, entry.at[ATTR_LINKAGE_NAME].value);

		if (own && word_is(name, own) && !(symbol && has_prefix(symbol, "_ZN")))
			return entry.position;
	}
	return 0;
}

void variable_find(struct dwarf *dwarf, const struct dwarf_site *site, struct word name,
		   struct debug_entry *variable)
{
	struct sight sight = { .dwarf = dwarf, .site = site, .with_locals = site->sees_locals };
	size_t count = look(&sight);
	uint64_t position = 0;
	char *known = NULL;

	for (size_t i = 0; i < count; i++)
		if (word_is(name, sight.items[i].name))
			position = sight.items[i].position;
	if (!position && site->sees_locals)
		position = find_global(dwarf, site->scope, name);
	for (size_t i = 0; i < count && !position; i++)
		known_add(&known, sight.items[i].name);
	if (!position)
		known_refuse(dwarf, known, ENOENT, site->sees_locals ? "variable" : "parameter",
			     name);
	free(sight.items);
	entry_read(dwarf, position, variable);
	entry_inherit(variable);
}
