#include "dwarf/variables.h"

#include <errno.h>
#include <stdlib.h>

#include "dwarf/operation.h"
#include "dwarf/split.h"
#include "support/report.h"
#include "support/strview.h"

enum { MAX_KNOWN_LENGTH = 600 };

void known_add(const char *name, void *known)
{
	char **text = known;
	size_t length = *text ? strlen(*text) : 0;

	if (length < MAX_KNOWN_LENGTH || (*text)[length - 1] != '.')
		text_extend(text, ", ", length < MAX_KNOWN_LENGTH ? name : "...");
}

void known_close(struct dwarf *dwarf, char *known, const char *kind, struct strview name)
{
	if (kind && !dwarf->refusal)
		dwarf_refuse(dwarf, *kind == 'm' ? EINVAL : ENOENT,
			     failure("no %s '%.*s'; known: %s", kind, (int)name.length, name.start,
				     known ? known : "none"));
	free(known);
}

static void see(struct scope_search *search, struct debug_entry *variable, unsigned depth,
		bool is_in_origin)
{
	const char *name;
	uint32_t line = search->site->line;

	entry_inherit(variable);
	name = entry_string(variable, ATTR_NAME);

	bool is_local =
		variable->tag != DW_TAG_formal_parameter || variable->values[ATTR_IS_RESULT];

	/* A block's addresses may take in lines before its variables exist. */
	if (!name || variable->classes[ATTR_IS_DECLARATION] ||
	    !(search->kinds & (is_local ? SEES_LOCALS : SEES_PARAMETERS)) ||
	    (is_local && line && variable->values[ATTR_LINE] > line))
		return;

	/* Go has &NAME point at a variable on the heap. A parameter's old copy goes stale. */
	bool is_escaped = *name == '&';

	name += is_escaped;
	if (is_in_origin || !variable->classes[ATTR_ORIGIN])
		search->visit(name, search->context);
	if (depth >= search->depth && strview_is(search->name, name) &&
	    (depth > search->depth || is_escaped >= search->is_escaped)) {
		search->position = variable->position;
		search->depth = depth;
		search->is_escaped = is_escaped;
	}
}

/* The abstract origin goes first: it has the source's order, and what the copy has lost. */
void scope_search_run(struct scope_search *search, uint64_t position, unsigned depth)
{
	struct debug_entry entry;
	uint64_t origin, scope;

	if (depth > MAX_ENTRY_DEPTH)
		dwarf_damaged(search->dwarf);
	origin = entry_read_inherited(search->dwarf, position, &entry);
	for (scope = origin;; scope = position) {
		for (entry_read(search->dwarf, scope, &entry); entry_next(&entry, false);) {
			if (entry.tag == DW_TAG_formal_parameter || entry.tag == DW_TAG_variable)
				see(search, &entry, depth, scope == origin);
			else if (entry.tag == DW_TAG_lexical_block && search->kinds & SEES_LOCALS &&
				 scope == position && ranges_hold(&entry, search->site->address))
				scope_search_run(search, entry.position, depth + 1);
		}
		if (scope == position)
			break;
	}
}

const char *dwarf_each_parameter(struct dwarf *dwarf, const struct dwarf_site *site,
				 void (*visit)(const char *name, void *context), void *context)
{
	struct scope_search search = { dwarf, site, visit, context, .kinds = SEES_PARAMETERS };

	dwarf_begin(dwarf);
	scope_search_run(&search, site->scope, 0);
	return dwarf_end(dwarf);
}

/* One that the scope's unit defines, outside any namespace; or 0. */
static uint64_t find_global(struct debug_entry *entry, struct strview name)
{
	for (entry_read_top(entry->next.unit, entry); entry_next(entry, false);) {
		if (entry->tag != DW_TAG_variable || entry->classes[ATTR_IS_DECLARATION])
			continue;
		entry_inherit(entry);

		const char *own = entry_string(entry, ATTR_NAME);

		if (own && strview_is(name, own) && !has_prefix(entry_symbol(entry), "_ZN"))
			return entry->position;
	}
	return 0;
}

/* 0 unless its location is just an address. */
static uint64_t fixed_address(const struct debug_entry *entry)
{
	struct debug_cursor cursor = { entry->next.unit, entry->values[ATTR_LOCATION] };

	if (entry->classes[ATTR_LOCATION] != CLASS_BLOCK || !entry->block_sizes[ATTR_LOCATION])
		return 0;

	struct operation operation = operation_read(&cursor);

	return operation.code == DW_OP_addr && cursor.at == entry_block_end(entry, ATTR_LOCATION)
		       ? operation.first
		       : 0;
}

uint64_t dwarf_global_address(struct dwarf *dwarf, const struct dwarf_site *site,
			      const char *symbol)
{
	struct debug_entry entry;

	dwarf_begin(dwarf);
	entry_read(dwarf, site->scope, &entry);
	entry_read(dwarf, find_global(&entry, strview_of(symbol)), &entry);

	uint64_t address = fixed_address(&entry);

	return dwarf_end(dwarf) ? 0 : address;
}

uint64_t dwarf_variable_at(struct dwarf *dwarf, uint64_t address)
{
	struct debug_entry entry;
	uint64_t found = 0;

	dwarf_begin(dwarf);
	for (size_t i = 0; !found && unit_next(dwarf, DEBUG_INFO, &i, &entry);) {
		split_enter(&entry);
		while (!found && entry_next(&entry, entry.tag == DW_TAG_namespace))
			if (entry.tag == DW_TAG_variable && fixed_address(&entry) == address)
				found = entry.position;
	}
	return dwarf_end(dwarf) ? 0 : found;
}

bool variable_find(struct dwarf *dwarf, const struct dwarf_site *site, struct strview name,
		   struct debug_entry *entry)
{
	char *known = NULL;
	struct scope_search search = { dwarf,
				       site,
				       known_add,
				       &known,
				       site->sees_locals ? SEES_PARAMETERS | SEES_LOCALS
							 : SEES_PARAMETERS,
				       .name = name };

	scope_search_run(&search, site->scope, 0);
	if (!search.position && site->scope)
		search.position = find_global(entry, name);
	known_close(dwarf, known,
		    search.position     ? NULL
		    : site->sees_locals ? "variable"
					: "parameter",
		    name);
	entry_read_inherited(dwarf, search.position, entry);
	return search.is_escaped;
}
