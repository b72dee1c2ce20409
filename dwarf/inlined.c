/*
 * Inlined copies. Where gcc duplicates one, as by unrolling a loop, the copy still states a single
 * entry; but the line table has a marker at each, with the place of the function's declaration.
 */
#include <stdlib.h>

#include "arch/prologue.h"
#include "dwarf/functions.h"
#include "dwarf/lines.h"
#include "dwarf/split.h"
#include "support/memory.h"
#include "support/search.h"
#include "support/strview.h"

enum { WORK_PER_INSTRUCTION = 4, MAX_WORK_ON_PATHS = 1 << 24 };

struct marker {
	struct statement statement;
	bool is_repeated; /* the next has the same place, as all statements of a macro do */
	bool is_stated;   /* as the entry of a copy */
	bool is_inside;   /* of its owner's code, and not just at the end of it */
	struct copy *owner;
};

struct copy {
	uint64_t position, function;
	uint64_t address; /* of its stated entry */
	uint32_t view;
	bool is_wanted;
	const struct marker *marker; /* there */
};

struct copy_walk {
	struct dwarf *dwarf;
	const struct dwarf_search *search;
	struct number_table verdicts; /* by origin: the walk if it is wanted, and else `dwarf` */
	int64_t path_work_left;       /* for has_side_entry(), which can do without */

	/* Of the unit at hand: the copies that state an entry, outer ones first. */
	struct copy *copies;
	struct marker *markers;
	size_t copy_count, marker_count;
	bool has_wanted;
};

struct enclosing {
	uint64_t function, origin; /* the latter of the innermost function or copy */
};

static bool is_wanted(struct copy_walk *walk, const struct debug_entry *copy)
{
	uint64_t origin = copy->values[ATTR_ORIGIN];
	void *verdict = number_table_get(&walk->verdicts, origin, 0);

	if (verdict)
		return verdict == walk;

	struct debug_entry inherited = *copy;

	entry_inherit(&inherited);

	const char *name = entry_symbol(&inherited);
	bool wants =
		name && !walk->dwarf->damage && walk->search->wants(name, walk->search->context);

	number_table_set(&walk->verdicts, origin, 0, wants ? (void *)walk : walk->dwarf);
	return wants;
}

/*
 * gcc may split a function, and inline the rest where the head has been counted. It gives that call
 * the place of the declaration.
 */
static bool is_rest_of_split(const struct debug_entry *copy, const struct enclosing *around)
{
	struct debug_entry own = *copy, outer;

	if (!around->origin)
		return false;
	return entry_inherit(&own) ==
		       entry_read_inherited(own.next.unit->dwarf, around->origin, &outer) &&
	       own.classes[ATTR_CALL_LINE] && own.values[ATTR_CALL_LINE] == own.values[ATTR_LINE] &&
	       (own.classes[ATTR_COLUMN] ? own.values[ATTR_CALL_COLUMN] == own.values[ATTR_COLUMN]
					 : !own.classes[ATTR_CALL_COLUMN]);
}

static void decode_at(const struct dwarf *dwarf, uint64_t address, struct instruction *instruction)
{
	dwarf->arch->decoder->decode(instruction, dwarf->program,
				     elf_bytes_at(dwarf->program, address), address,
				     &(struct regstate){ 0 });
}

static bool jumps_to(const struct debug_entry *copy, uint64_t address)
{
	struct dwarf *dwarf = copy->next.unit->dwarf;
	const struct decoder *decoder = dwarf->arch->decoder;
	struct instruction next;
	struct range_list list;

	for (ranges_open(&list, copy, ATTR_RANGES); decoder && ranges_next(&list);) {
		for (uint64_t at = list.low; at < list.high && dwarf->work_left > 0;
		     at += next.length) {
			dwarf->work_left -= WORK_PER_INSTRUCTION;
			decode_at(dwarf, at, &next);
			if (next.flow == FLOW_INVALID)
				break;
			/* Forwards, it may lead from one round of the caller's to the next. */
			if ((next.flow == FLOW_JUMP || next.flow == FLOW_BRANCH) &&
			    next.target == address && at >= address)
				return true;
		}
	}
	return false;
}

static bool has_instruction(const struct debug_entry *copy, uint64_t address)
{
	struct range_list list;

	for (ranges_open(&list, copy, ATTR_RANGES); ranges_next(&list);)
		if (list.low <= address && address < list.high)
			return true;
	return false;
}

/* Whether just one way from a branch goes on in the copy. One back is the caller's next round. */
static bool leads_into(const struct debug_entry *copy, uint64_t next, uint64_t target)
{
	return has_instruction(copy, next) != (target > next && has_instruction(copy, target));
}

/* gcc moves a marker along with the instructions around it, even above a branch. */
static enum dwarf_start judge_start(const struct debug_entry *copy, uint64_t address)
{
	enum { MAX_INSTRUCTIONS = 32 };
	struct dwarf *dwarf = copy->next.unit->dwarf;
	struct instruction next;
	bool has_own = false;

	if (!dwarf->arch->decoder)
		return DWARF_STARTS_PLAINLY;
	if (jumps_to(copy, address))
		return DWARF_STARTS_LOOP;
	for (unsigned count = 0; count < MAX_INSTRUCTIONS; count++) {
		bool is_own = has_instruction(copy, address);

		decode_at(dwarf, address, &next);
		address += next.length;
		has_own |= is_own;
		if (next.flow == FLOW_ON || next.flow == FLOW_PADDING ||
		    (next.flow == FLOW_CALL && !is_own))
			continue;
		if (next.flow == FLOW_BRANCH && !is_own && copy->classes[ATTR_ENTRY] &&
		    leads_into(copy, address, next.target))
			return DWARF_STARTS_EARLY;
		break;
	}
	return has_own ? DWARF_STARTS_PLAINLY : DWARF_STARTS_EMPTY;
}

static void visit_entry(const struct copy_walk *walk, const struct copy *copy,
			struct dwarf_site site)
{
	struct dwarf *dwarf = walk->dwarf;
	struct debug_entry entry, function;
	uint64_t origin = entry_read_inherited(dwarf, copy->position, &entry);

	function_at(dwarf, site.address, &function);
	if (!function.tag || function.position != copy->function)
		return;
	/* At the function's own entry, it is the same call. */
	if (site.address == ranges_entry(&function) && entry_inherit(&function) == origin)
		return;
	site_describe(&site, &entry);
	site.start = judge_start(&entry, site.address);
	site.is_wrapper = entry.values[ATTR_IS_ARTIFICIAL] && site.function &&
			  !has_prefix(site.function, "_Z") && entry.values[ATTR_IS_EXTERNAL];
	if (site.function && !dwarf->refusal)
		walk->search->visit(&site, walk->search->context);
}

/* In a loop, clang's copy may start with the padding before the loop. */
static uint64_t first_instruction(const struct debug_entry *copy)
{
	uint64_t address = ranges_entry(copy);
	uint64_t past = prologue_past_padding(copy->next.unit->dwarf->program, address);

	return ranges_hold(copy, past) ? past : address;
}

static void offer_copy(struct copy_walk *walk, const struct debug_entry *entry,
		       const struct enclosing *around)
{
	struct copy copy = { entry->position, around->function,
			     .view = (uint32_t)entry->values[ATTR_VIEWS],
			     .is_wanted =
				     is_wanted(walk, entry) && !is_rest_of_split(entry, around) };

	if (entry->classes[ATTR_ENTRY]) {
		copy.address = ranges_entry(entry);
		*(struct copy *)array_add(&walk->copies, &walk->copy_count, sizeof(copy)) = copy;
		walk->has_wanted |= copy.is_wanted;
	} else if (copy.is_wanted) {
		visit_entry(walk, &copy,
			    (struct dwarf_site){ first_instruction(entry),
						 .may_miss = entry->classes[ATTR_RANGES] });
	}
}

static bool have_same_place(const struct statement *a, const struct statement *b)
{
	return a->file == b->file && a->line == b->line && a->column == b->column;
}

static void add_marker(const struct statement *statement, void *context)
{
	struct copy_walk *walk = context;
	struct marker *marker = array_add(&walk->markers, &walk->marker_count, sizeof(*marker));

	marker->statement = *statement;
	if (marker > walk->markers)
		marker[-1].is_repeated = have_same_place(statement, &marker[-1].statement);
}

static int by_address(const void *left, const void *right)
{
	const struct statement *a = left, *b = right;

	return a->address == b->address ? compare_numbers(a->view, b->view)
					: compare_numbers(a->address, b->address);
}

static uint64_t address_at(const void *markers, size_t index)
{
	return ((const struct marker *)markers)[index].statement.address;
}

/* The first at an address or beyond. Each look at one counts as work. */
static struct marker *marker_from(const struct copy_walk *walk, uint64_t address)
{
	return walk->markers + search_first(walk->markers, walk->marker_count, address, address_at);
}

static bool is_up_to(const struct copy_walk *walk, const struct marker *marker, uint64_t address)
{
	return marker < walk->markers + walk->marker_count &&
	       marker->statement.address <= address && --walk->dwarf->work_left > 0;
}

static void find_stated_marker(const struct copy_walk *walk, struct copy *copy)
{
	for (struct marker *marker = marker_from(walk, copy->address);
	     is_up_to(walk, marker, copy->address); marker++) {
		if (marker->statement.view != copy->view)
			continue;
		marker->is_stated = true;
		copy->marker = marker;
	}
}

/* A later copy is an inner one, and so takes over a marker that is in both. */
static void claim_markers(const struct copy_walk *walk, struct copy *copy)
{
	struct debug_entry entry;
	struct range_list list;

	entry_read_inherited(walk->dwarf, copy->position, &entry);
	if (copy->marker->statement.line != entry.values[ATTR_LINE] ||
	    copy->marker->statement.column != entry.values[ATTR_COLUMN]) {
		copy->marker = NULL;
		return;
	}
	for (ranges_open(&list, &entry, ATTR_RANGES); ranges_next(&list);) {
		for (struct marker *marker = marker_from(walk, list.low);
		     is_up_to(walk, marker, list.high); marker++) {
			bool is_inside =
				marker->statement.address < list.high || list.low == list.high;

			if (marker->is_stated || is_inside < marker->is_inside ||
			    !have_same_place(&marker->statement, &copy->marker->statement))
				continue;
			marker->owner = copy;
			marker->is_inside = is_inside;
		}
	}
}

/* Whether the markers of its entries differ from those of its statements. */
static bool has_distinct_marker(const struct copy *copy)
{
	return copy->marker && !copy->marker->is_repeated;
}

static bool has_ranges(const struct copy_walk *walk, const struct copy *copy)
{
	struct debug_entry entry;

	entry_read(walk->dwarf, copy->position, &entry);
	return entry.classes[ATTR_RANGES];
}

static bool starts_at(const struct copy_walk *walk, const struct copy *copy, uint64_t address)
{
	for (const struct marker *marker = marker_from(walk, address);
	     is_up_to(walk, marker, address); marker++)
		if (marker->owner == copy)
			return true;
	return address == copy->address;
}

/*
 * gcc may thread a jump past a marker. This tells if a path from the function's entry comes to one
 * of the copy's calls or branches, which are never hoisted, without passing any of its starts.
 */
static bool has_side_entry(struct copy_walk *walk, const struct copy *copy)
{
	struct dwarf *dwarf = walk->dwarf;
	struct debug_entry entry, function;
	struct number_table seen = { 0 };
	uint64_t *pending = NULL;
	size_t count = 0;
	bool is_found = false;

	entry_read(dwarf, copy->position, &entry);
	entry_read(dwarf, copy->function, &function);
	*(uint64_t *)array_add(&pending, &count, sizeof(*pending)) = ranges_entry(&function);
	while (count && !is_found && dwarf->arch->decoder && walk->path_work_left > 0) {
		int64_t work_left = dwarf->work_left;
		uint64_t address = pending[--count];
		struct instruction next;

		if (number_table_get(&seen, address, 0) || starts_at(walk, copy, address))
			continue;
		number_table_set(&seen, address, 0, walk);
		decode_at(dwarf, address, &next);

		bool is_choice = next.flow == FLOW_CALL || next.flow == FLOW_BRANCH;

		is_found = is_choice && has_instruction(&entry, address);
		if ((next.flow == FLOW_JUMP || next.flow == FLOW_BRANCH) &&
		    has_instruction(&function, next.target))
			*(uint64_t *)array_add(&pending, &count, sizeof(*pending)) = next.target;
		if (next.flow == FLOW_ON || next.flow == FLOW_PADDING ||
		    (is_choice && has_instruction(&function, address + next.length)))
			*(uint64_t *)array_add(&pending, &count, sizeof(*pending)) =
				address + next.length;
		walk->path_work_left -= WORK_PER_INSTRUCTION + work_left - dwarf->work_left;
	}
	free(pending);
	free(seen.slots);
	return is_found;
}

static void visit_stated_copies(struct copy_walk *walk, struct unit *unit)
{
	struct copy *end = walk->copies + walk->copy_count;

	lines_each_statement(unit, add_marker, walk);
	if (walk->marker_count)
		qsort(walk->markers, walk->marker_count, sizeof(*walk->markers), by_address);
	for (struct copy *copy = walk->copies; walk->marker_count && copy < end; copy++)
		find_stated_marker(walk, copy);
	for (struct copy *copy = walk->copies; copy < end; copy++)
		if (copy->marker)
			claim_markers(walk, copy);
	for (const struct copy *copy = walk->copies; copy < end; copy++) {
		if (!copy->is_wanted)
			continue;

		bool may_miss = has_ranges(walk, copy) &&
				(!has_distinct_marker(copy) || has_side_entry(walk, copy));

		visit_entry(walk, copy,
			    (struct dwarf_site){ copy->address, .view = copy->view,
						 .may_miss = may_miss });
	}
	for (size_t i = 0; i < walk->marker_count; i++) {
		const struct marker *marker = &walk->markers[i];

		if (marker->owner && marker->owner->is_wanted && has_distinct_marker(marker->owner))
			visit_entry(walk, marker->owner,
				    (struct dwarf_site){ marker->statement.address,
							 .view = marker->statement.view });
	}
}

/* Uses up the unit's top entry. */
static void walk_unit(struct copy_walk *walk, struct debug_entry *entry)
{
	struct enclosing levels[MAX_ENTRY_DEPTH];
	struct unit *unit = unit_in_program(entry->next.unit);

	levels[0] = (struct enclosing){ 0 };
	while (entry_next_of_code(entry)) {
		struct enclosing *level = &levels[entry->depth];

		*level = level[-1];
		if (entry->tag == DW_TAG_subprogram)
			level->function = entry->position;
		else if (entry->tag == DW_TAG_inlined_subroutine)
			offer_copy(walk, entry, level);
		else
			continue;
		level->origin = entry->values[ATTR_ORIGIN];
	}
	if (walk->has_wanted)
		visit_stated_copies(walk, unit);
	free(walk->copies);
	free(walk->markers);
	*walk = (struct copy_walk){ walk->dwarf, walk->search, .verdicts = walk->verdicts,
				    .path_work_left = walk->path_work_left };
}

const char *dwarf_find_inlined(struct dwarf *dwarf, const struct dwarf_search *search)
{
	struct copy_walk walk = { .dwarf = dwarf, .search = search };
	struct debug_entry top;

	dwarf_begin(dwarf);
	walk.path_work_left =
		dwarf->work_left / 4 < MAX_WORK_ON_PATHS ? dwarf->work_left / 4 : MAX_WORK_ON_PATHS;
	for (size_t i = 0; !dwarf->refusal && unit_next(dwarf, DEBUG_INFO, &i, &top);) {
		/* Units of types, and those that only hold origins, have no code. */
		if (!top.classes[ATTR_LOW] && !top.classes[ATTR_RANGES])
			continue;
		split_enter(&top);
		walk_unit(&walk, &top);
	}
	free(walk.verdicts.slots);
	return dwarf_end(dwarf);
}
