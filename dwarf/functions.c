#include "dwarf/functions.h"

#include "dwarf/split.h"

/* Each unit that uses an inline function may describe the one copy that the linker kept. */
enum { MAX_DESCRIPTIONS = 16 };

enum { MAX_GO_STACK_CHECK = 64 /* bytes */ };

static void read_aranges(struct dwarf *dwarf)
{
	struct unit table = { .dwarf = dwarf };
	struct debug_cursor cursor = { &table, dwarf_position(DEBUG_ARANGES, 0) };

	while (dwarf_has_byte(dwarf, cursor.at)) {
		uint64_t start = cursor.at, end = cursor_table_end(&cursor), unit;

		cursor.at += 2;
		unit = dwarf_position(DEBUG_INFO, cursor_read(&cursor, READ_OFFSET));
		table.address_size = cursor_read(&cursor, READ_1) == 4 ? 4 : 8;
		cursor.at += (start - cursor.at) & (2U * table.address_size - 1);
		while (cursor.at < end && !dwarf->damage) {
			uint64_t low = cursor_read(&cursor, READ_ADDRESS),
				 size = cursor_read(&cursor, READ_ADDRESS);

			if (size && dwarf_is_code(dwarf, low))
				range_index_add(dwarf, &dwarf->units, low, low + size, unit);
		}
		cursor.at = end;
	}
}

/* clang and Go write no .debug_aranges, so it may cover only some units. */
static const struct owned_range *first_unit_at(struct dwarf *dwarf, uint64_t address)
{
	const struct owned_range *range;
	struct debug_entry top;

	while (!(range = range_index_next(&dwarf->units, address, NULL)) &&
	       dwarf->unit_source < 2) {
		dwarf->units.count = 0;
		if (!dwarf->unit_source++)
			read_aranges(dwarf);
		else
			for (size_t i = 0; unit_next(dwarf, DEBUG_INFO, &i, &top);)
				range_index_add_code(&dwarf->units, &top);
		range_index_sort(&dwarf->units);
	}
	return range;
}

static const struct debug_list *functions_of(struct dwarf *dwarf, uint64_t top)
{
	struct debug_entry entry;
	struct unit *unit;

	entry_read(dwarf, top, &entry);
	split_enter(&entry);
	unit = entry.next.unit;
	if (!unit->is_indexed) {
		while (entry_next(&entry, true))
			if (entry.tag == DW_TAG_subprogram)
				range_index_add_code(&unit->functions, &entry);
		range_index_sort(&unit->functions);
	}
	unit->is_indexed = true;
	return &unit->functions;
}

void function_at(struct dwarf *dwarf, uint64_t address, struct debug_entry *function)
{
	unsigned count = 0;
	const char *name = NULL;

	entry_read(dwarf, 0, function);
	for (const struct owned_range *unit = first_unit_at(dwarf, address);
	     unit && count++ < MAX_DESCRIPTIONS;
	     unit = range_index_next(&dwarf->units, address, unit)) {
		const struct debug_list *functions = functions_of(dwarf, unit->owner);

		for (const struct owned_range *range = NULL;
		     (range = range_index_next(functions, address, range)) && !dwarf->damage;) {
			struct debug_entry other;
			const char *other_name;

			entry_read_inherited(dwarf, range->owner, &other);
			other_name = entry_symbol(&other);
			if (!function->tag) {
				*function = other;
				name = other_name;
			} else if (name && other_name && strcmp(name, other_name) != 0 &&
				   (other.has_children || function->has_children)) {
				/* The assembler describes each alias, but no variables. */
				function->is_folded = true;
			}
		}
	}
}

void site_describe(struct dwarf_site *site, const struct debug_entry *scope)
{
	site->scope = scope->position;
	site->function = entry_symbol(scope);
	site->is_inlined = scope->tag == DW_TAG_inlined_subroutine;
}

const char *dwarf_site_at(struct dwarf *dwarf, uint64_t address, struct dwarf_site *site)
{
	struct debug_entry function;
	uint64_t distance;
	uint32_t frame_size;

	dwarf_begin(dwarf);
	function_at(dwarf, address, &function);
	distance = address - ranges_entry(&function);
	*site = (struct dwarf_site){ .address = address };
	site_describe(site, &function);
	/* Go's check of the stack leaves the arguments and the frame as the call did. */
	if (distance > MAX_GO_STACK_CHECK ||
	    (distance &&
	     (go_table_frame(dwarf->go, address, &frame_size) != GO_FRAME_PLAIN || frame_size))) {
		site->sees_locals = true;
		site->view = LAST_VIEW;
	}
	return dwarf_end(dwarf);
}
