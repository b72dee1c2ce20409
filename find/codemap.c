#include "find/codemap.h"

#include <stdlib.h>

#include "find/symbolnames.h"
#include "support/memory.h"
#include "support/search.h"

enum { MAX_UNMEASURED = 1 << 16, ALLOWANCE_PER_FILE_BYTE = 8, LEAST_ALLOWANCE = 16 << 20 };

struct unwind_entry {
	uint64_t start, end, successor, position;
};

static void add_symbol(const struct target_symbol *symbol, void *context)
{
	struct code_map *map = context;
	struct entry_point entry;

	if (!target_entry_point(map->target, symbol, &entry) || entry.is_data)
		return;

	struct code_range *range = array_add(&map->symbols, &map->symbol_count, sizeof(*range));

	range->start = entry.address;
	range->end = entry.address + (uint32_t)symbol->raw.size;
	range->name = symbol->raw.name;
}

/* Of the symbols with one start, the longest comes last. */
static int by_start_and_end(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return a->start != b->start ? compare_numbers(a->start, b->start)
				    : compare_numbers(a->end, b->end);
}

static void add_entries(struct code_map *map)
{
	struct eh_frame *frame = &map->frame;
	uint64_t offset;

	for (eh_frame_open(frame, &map->target->elf); eh_frame_next_entry(frame);) {
		if (frame->start >= frame->end ||
		    !elf_code_offset(&map->target->elf, frame->start, &offset))
			continue;

		struct unwind_entry *entry =
			array_add(&map->entries, &map->entry_count, sizeof(*entry));

		entry->start = frame->start;
		entry->end = frame->end;
		entry->position = frame->position;
		if (entry > map->entries)
			entry[-1].successor = entry->start;
	}
}

void codemap_open(struct code_map *map, const struct target *target)
{
	*map = (struct code_map){
		.target = target,
		.allowance = LEAST_ALLOWANCE + ALLOWANCE_PER_FILE_BYTE * target_size(target),
	};
	add_entries(map);
	sorted_make(map->entries, map->entry_count, sizeof(*map->entries));
	/* Damage only leaves ranges unknown, and nothing is probed without certainty. */
	(void)target_each_symbol(target, add_symbol, map);
	if (map->symbol_count)
		qsort(map->symbols, map->symbol_count, sizeof(*map->symbols), by_start_and_end);
}

void codemap_close(struct code_map *map)
{
	free(map->symbols);
	free(map->entries);
}

static const struct unwind_entry *entry_at(const struct code_map *map, uint64_t address)
{
	const struct unwind_entry *entry =
		sorted_nearest(map->entries, map->entry_count, sizeof(*entry), address);

	return entry && address < entry->end ? entry : NULL;
}

/* Takes the last symbol that starts at or before the address, or zeros if there is none. */
static void take_symbol_before(struct code_range *range, const struct code_map *map,
			       uint64_t address)
{
	const struct code_range *symbol =
		sorted_nearest(map->symbols, map->symbol_count, sizeof(*symbol), address);

	if (symbol)
		*range = *symbol;
	else
		*range = (struct code_range){ 0 };
}

/* The start of the first symbol or entry after an address, if that is below `limit`. */
static uint64_t start_after(const void *items, size_t count, size_t size, uint64_t address,
			    uint64_t limit)
{
	size_t index = sorted_below(items, count, size, address + 1);
	uint64_t start =
		index < count ? *(const uint64_t *)((const char *)items + index * size) : limit;

	return start < limit ? start : limit;
}

static uint64_t next_start(const struct code_map *map, uint64_t address)
{
	uint64_t next = start_after(map->symbols, map->symbol_count, sizeof(*map->symbols), address,
				    address + MAX_UNMEASURED);

	return start_after(map->entries, map->entry_count, sizeof(*map->entries), address, next);
}

static void measure(struct code_range *range, const struct code_map *map, uint64_t address)
{
	const struct unwind_entry *entry = entry_at(map, address);

	take_symbol_before(range, map, address);

	bool is_sizeless = range->name && range->start == range->end;

	if (entry && address >= range->end) {
		/* One entry may cover a function with labels inside, or several functions. */
		if (!range->name || range->start < entry->start) {
			range->start = entry->start;
			range->end = entry->end;
			range->name = NULL;
		} else if (is_sizeless) {
			range->end = entry->end;
		} else {
			take_symbol_before(range, map, entry->start);
		}
	}
	range->is_measured = address < range->end;
	if (range->is_measured)
		return;
	if (!is_sizeless || address >= next_start(map, range->start)) {
		range->start = 0;
		range->name = NULL;
	}
	range->end = next_start(map, range->name ? range->start : address);
}

/* A fragment that has lost its name shows itself if it starts with a frame already made. */
static bool starts_inside_frame(struct code_map *map, const struct unwind_entry *entry)
{
	struct eh_frame *frame = &map->frame;

	eh_frame_seek(frame, entry->position);
	return eh_frame_next_row(frame) && !frame->is_signal_frame && !frame->rule.has_no_caller &&
	       !eh_frame_is_fresh(frame, map->target->arch);
}

void codemap_range(struct code_map *map, uint64_t address, struct code_range *range)
{
	measure(range, map, address);

	const struct unwind_entry *entry = entry_at(map, range->start);
	uint64_t segment_end = address + elf_bytes_at(&map->target->elf, address).size;

	if (range->end > segment_end)
		range->end = segment_end;
	if (entry && entry->start == range->start)
		range->successor = entry->successor;
	if (range->name
		    ? name_is_fragment(range->name) &&
			      go_table_convention(&map->target->go, range->start) == CONVENTION_C
		    : entry && starts_inside_frame(map, entry))
		range->is_fragment = true;
}

/* GCC describes a cold fragment right after its function, and linkers put it far before. */
bool codemap_is_fragment_of(const struct code_range *range, const struct code_range *owner)
{
	if (!range->name && range->start && range->start == owner->successor &&
	    range->start < owner->start)
		return true;
	return range->is_fragment;
}

void codemap_decode(const struct target *target, uint64_t address, struct regstate *regstate,
		    struct instruction *result)
{
	target->arch->decoder->decode(result, &target->elf, elf_bytes_at(&target->elf, address),
				      address, regstate ? regstate : &(struct regstate){ 0 });
}

uint64_t codemap_stub_slot(const struct target *target, uint64_t address)
{
	enum { MAX_STUB = 6 }; /* instructions */
	struct regstate regstate = { 0 };

	for (unsigned count = 0; count < MAX_STUB; count++) {
		struct instruction next;

		codemap_decode(target, address, &regstate, &next);
		if (next.flow != FLOW_ON)
			return next.flow == FLOW_SLOT_JUMP ? next.target : 0;
		address += next.length;
	}
	return 0;
}

struct stack_load {
	const struct arch *arch;
	uint64_t end; /* of the instruction */
	bool had_frame_register, is_back_on_stack_pointer;
};

static void note_row_of_load(const struct eh_frame *frame, void *context)
{
	struct stack_load *load = context;
	bool is_on_stack_pointer = frame->rule.base == load->arch->entry_frame.base;

	if (frame->row_start < load->end)
		load->had_frame_register = !is_on_stack_pointer;
	else
		load->is_back_on_stack_pointer = is_on_stack_pointer && frame->start < load->end;
}

bool codemap_leaves_frame(struct code_map *map, uint64_t address, unsigned length)
{
	struct stack_load load = { .arch = map->target->arch, .end = address + length };

	codemap_each_row(map, address, load.end + 1, note_row_of_load, &load);
	return load.had_frame_register && load.is_back_on_stack_pointer;
}

bool codemap_spend(struct code_map *map, uint64_t amount)
{
	if (amount >= map->allowance) {
		map->allowance = 0;
		return false;
	}
	map->allowance -= amount;
	return true;
}

bool codemap_each_row(struct code_map *map, uint64_t start, uint64_t end,
		      void (*visit)(const struct eh_frame *frame, void *context), void *context)
{
	struct eh_frame *frame = &map->frame;

	for (size_t i = sorted_below(map->entries, map->entry_count, sizeof(*map->entries),
				     start + 1) -
			(entry_at(map, start) != NULL);
	     i < map->entry_count && map->entries[i].start < end; i++) {
		eh_frame_seek(frame, map->entries[i].position);
		if (!codemap_spend(map, frame->program.bytes.size))
			return false;
		while (eh_frame_next_row(frame) && frame->row_start < end)
			if (frame->row_end > start)
				visit(frame, context);
	}
	return true;
}
