#include "find/extents.h"

#include <stdlib.h>

#include "find/choices.h"
#include "find/exits.h"
#include "support/memory.h"
#include "support/search.h"

static void add(struct ranges *ranges, uint64_t start, uint64_t size)
{
	struct range *range = array_add(&ranges->items, &ranges->count, sizeof(*range));

	*range = (struct range){ start, start + size };
}

static void add_functions(struct ranges *ranges, const struct function *functions, size_t count)
{
	for (; count--; functions++)
		add(ranges, functions->offset, functions->size);
}

/* Sorts the ranges, and merges those that start alike; with `joins_overlaps`, all that overlap. */
static void merge(struct ranges *ranges, bool joins_overlaps)
{
	struct range *last = ranges->items;

	if (!ranges->count)
		return;
	sorted_make(ranges->items, ranges->count, sizeof(struct range));
	for (const struct range *next = last + 1; next < ranges->items + ranges->count; next++) {
		if (next->start != last->start && !(joins_overlaps && next->start < last->end))
			*++last = *next;
		else if (next->end > last->end)
			last->end = next->end;
	}
	ranges->count = (size_t)(last + 1 - ranges->items);
}

/* Returns the last range that starts at or before `offset`, or NULL. */
static struct range *nearest(const struct ranges *ranges, uint64_t offset)
{
	return sorted_nearest(ranges->items, ranges->count, sizeof(struct range), offset);
}

static bool covers(const struct ranges *ranges, uint64_t offset)
{
	const struct range *range = nearest(ranges, offset);

	return range && offset < range->end;
}

struct measuring {
	const struct target *target;
	struct extents *extents;
	struct ranges starts; /* a range for each function, empty until its size is known */
};

static void add_choice(uint64_t offset, void *context)
{
	add(&((struct measuring *)context)->starts, offset, 0);
}

static void take_size(struct ranges *starts, uint64_t offset, uint64_t size)
{
	struct range *range = nearest(starts, offset);

	if (range && range->start == offset && range->end == offset)
		range->end += size;
}

static void take_size_of_symbol(const struct target_symbol *symbol, void *context)
{
	struct measuring *measuring = context;
	struct entry_point entry;

	if (target_entry_point(measuring->target, symbol, &entry))
		take_size(&measuring->starts, entry.offset, symbol->raw.size);
}

/* An implementation has no symbol in a stripped file, and assembly may lack a size. */
static void take_sizes_of_unwind_entries(struct measuring *measuring)
{
	const struct elf *elf = &measuring->target->elf;
	struct eh_frame frame;
	uint64_t offset;

	for (eh_frame_open(&frame, elf); eh_frame_next_entry(&frame);)
		if (elf_code_offset(elf, frame.start, &offset))
			take_size(&measuring->starts, offset, frame.end - frame.start);
}

static void note_other_function(const struct target_symbol *symbol, void *context)
{
	struct measuring *measuring = context;
	struct entry_point entry;

	if (target_entry_point(measuring->target, symbol, &entry) &&
	    covers(&measuring->extents->code, entry.offset) &&
	    nearest(&measuring->starts, entry.offset)->start != entry.offset)
		add(&measuring->extents->others, entry.offset,
		    symbol->raw.size ? symbol->raw.size : 1);
}

/* Without this, the exit probes in a function's cold fragments would outlast its other probes. */
static void add_exits_of_fragments(struct extents *extents, const struct target *target)
{
	const struct function_set *set = extents->set;
	struct exits exits = { .follows = FOLLOWS_NOTHING };

	for (size_t i = 0; i < set->count; i++)
		exits_add(&exits, target, set->items[i].address);

	size_t count = exits.count;

	exits_explore(&exits);
	for (struct function_cfg **fn_cfg = exits.fn_cfgs; fn_cfg < exits.fn_cfgs + count; fn_cfg++)
		for (size_t chunk = 1; chunk < (*fn_cfg)->own_count; chunk++)
			for (size_t i = 0; i < (*fn_cfg)->chunks[chunk]->exit_count; i++)
				add(&extents->code, (*fn_cfg)->chunks[chunk]->exits[i].offset, 1);
	exits_free(&exits);
	merge(&extents->code, true);
}

const char *extents_of(struct extents *extents, const struct target *target,
		       const struct function_set *set)
{
	struct measuring measuring = { .target = target, .extents = extents };

	*extents = (struct extents){ .set = set };
	if (!set->count || set->items->is_inside)
		return NULL;
	add_functions(&measuring.starts, set->items, set->count);
	add_functions(&measuring.starts, set->resolvers, set->resolver_count);
	extents->opaque_ifunc =
		choices_each(target, set->resolvers, set->resolver_count, add_choice, &measuring);
	merge(&measuring.starts, false);

	const char *err = target_each_symbol(target, take_size_of_symbol, &measuring);

	take_sizes_of_unwind_entries(&measuring);
	for (size_t i = 0; i < measuring.starts.count; i++) {
		const struct range *range = &measuring.starts.items[i];

		add(&extents->code, range->start,
		    range->end > range->start ? range->end - range->start : 1);
	}
	merge(&extents->code, true);
	if (!err)
		err = target_each_symbol(target, note_other_function, &measuring);
	merge(&extents->others, true);
	add_exits_of_fragments(extents, target);
	free(measuring.starts.items);
	return err;
}

void extents_free(struct extents *extents)
{
	free(extents->code.items);
	free(extents->others.items);
}

bool extents_have(const struct extents *extents, uint64_t offset)
{
	return functions_have(extents->set, offset) ||
	       (covers(&extents->code, offset) && !covers(&extents->others, offset));
}
