#include "run/callee_names.h"

#include <inttypes.h>
#include <stdlib.h>

#include "demangle/demangle.h"
#include "output/shorten.h"
#include "plan/callee_sites.h"
#include "support/search.h"

#define UNKNOWN_NAME "?"

static struct callee_name *name_of(struct callee_names *names, struct strview text,
				   const char *file)
{
	char *label = pool_copy(&names->strings, text.start, text.length);

	/* Only a frame of a stack needs its semicolons escaped. */
	for (char *at = label; (at = strstr(at, "\\x3b")); *at++ = ';')
		memmove(at, at + 3, strlen(at + 3) + 1);

	struct name_slot *slot = name_table_add(&names->indexes, label);

	if (!slot->value) {
		struct callee_name *name = xcalloc(1, sizeof(*name));

		*name = (struct callee_name){ .label = strview_of(label), .file = file };
		*(struct callee_name **)array_add(&names->items, &names->count, sizeof(void *)) =
			name;
		slot->value = (uint32_t)names->count;
	}
	return names->items[slot->value - 1];
}

static struct destination *keep(struct callee_names *names, uint64_t first, uint64_t second,
				struct destination destination)
{
	struct destination *kept = xcalloc(1, sizeof(*kept));

	*kept = destination;
	number_table_set(&names->by_place, first, second, kept);
	return kept;
}

static struct callee_name *name_of_import(struct callee_names *names, const char *symbol)
{
	static struct demangled demangled;
	const struct run_plan *run = names->frames->run;
	struct function import = { .symbol = symbol, .name = symbol };

	if (callees_exclude(&run->plan->callees,
			    &(struct function_set){ .items = &import, .count = 1 },
			    run->plan->points.items->target, 0))
		return NULL;
	if (run->query->demangles && demangle(symbol, DEMANGLE_FULL, &demangled) == DEMANGLE_OK)
		symbol = demangled.text;
	return name_of(names, strview_of(symbol), NULL);
}

static const struct destination *unknown(struct callee_names *names)
{
	const struct destination *known = number_table_get(&names->by_place, 0, 0);

	return known ? known
		     : keep(names, 0, 0,
			    (struct destination){
				    .name = name_of(names, strview_of(UNKNOWN_NAME), NULL) });
}

static const struct destination *at_address(struct callee_names *names, struct image *image,
					    uint64_t address)
{
	const struct target *target = image->target;
	const struct destination *known =
		number_table_get(&names->by_place, address, (uintptr_t)image);

	if (known)
		return known;

	struct destination destination = { .file = target, .address = address };
	uint64_t slot = outgoing_plt_slot(target, address), offset = 0;
	/* A program that is not position-independent takes an import's address from its PLT. */
	const char *import =
		slot ? module_slot_binding(modules_add(&names->modules, target), slot).name : NULL;
	struct strview text = strview_of_span(frames_describe(names->frames, image, address)->name);

	elf_code_offset(&target->elf, address, &offset);
	if (import)
		destination.name = name_of_import(names, import);
	else if (!callees_exclude(&names->frames->run->plan->callees, &image->names, target,
				  offset))
		destination.name = name_of(names, text.length ? text : strview_of(UNKNOWN_NAME),
					   basename(target->found.home_path));
	return keep(names, address, (uintptr_t)image, destination);
}

/* The record has the table's first words. A later one is known only if it is a constant. */
static uint64_t read_table(struct callee_names *names, const struct outgoing_call *call,
			   const struct hit *hit)
{
	const struct jump_operand *operand = &call->operand;
	unsigned word = abi_of(&hit->site->target->elf)->word_size;
	uint64_t distance = hit_own_number(hit, CALLEE_INDEX, 0) * operand->scale;

	if (distance % word == 0 && distance / word < CALLEE_TABLE_WORDS)
		return hit_own_number(hit, CALLEE_OPERAND, (unsigned)(distance / word));

	uint64_t slot = hit_own_number(hit, CALLEE_TABLE, 0) + (uint64_t)operand->displacement +
			distance - (operand->base ? 0 : call->site);
	const struct region *own = frames_own_region(names->frames, hit);
	struct slot_binding binding =
		module_slot_binding(modules_add(&names->modules, own->image->target),
				    (word == 4 ? (uint32_t)slot : slot) - own->bias);

	return binding.address && !binding.is_resolver ? binding.address + own->bias : 0;
}

static const struct destination *
follow_pointer(struct callee_names *names, const struct outgoing_call *call, const struct hit *hit)
{
	unsigned bits = hit->site->target->arch->unwind.address_bits;
	uint64_t address = call->operand.is_known && call->operand.index
				   ? read_table(names, call, hit)
				   : hit_own_number(hit, CALLEE_OPERAND, 0);
	const struct region *region =
		address ? frames_region_at(names->frames, hit, address &= UINT64_MAX >> (64 - bits))
			: NULL;

	return region ? at_address(names, region->image, address - region->bias) : unknown(names);
}

const struct destination *callee_names_find(struct callee_names *names,
					    const struct outgoing_call *call, const struct hit *hit)
{
	if (call->is_pointer)
		return follow_pointer(names, call, hit);

	const struct destination *known = number_table_get(&names->by_place, (uintptr_t)call, 0);

	if (known)
		return known;
	if (call->import)
		return keep(names, (uintptr_t)call, 0,
			    (struct destination){ name_of_import(names, call->import),
						  call->callee_file, call->callee });
	return keep(
		names, (uintptr_t)call, 0,
		*at_address(names,
			    images_of_target(&names->frames->unwinder.images, call->callee_file),
			    call->callee));
}

static int longest_first(const void *left, const void *right)
{
	const struct callee_name *const *a = left, *const *b = right;

	return compare_numbers((*b)->leaf_time, (*a)->leaf_time);
}

void callee_names_warn(struct callee_names *names)
{
	enum { MOST_NAMED = 5 };
	struct name_list longest = { 0 };

	if (names->count)
		qsort(names->items, names->count, sizeof(void *), longest_first);
	for (size_t i = 0; i < names->count && i < MOST_NAMED && names->items[i]->leaf_time; i++) {
		const struct callee_name *name = names->items[i];
		/* A function without a name has its file's. */
		bool needs_file = name->file && !strstr(name->label.start, "+0x");
		AUTOFREE char *label = shorten_name(name->label, LISTED_NAME_ROOM);

		name_list_add(&longest, "%s%s%s (%" PRIu64 " us)", label, needs_file ? " in " : "",
			      needs_file ? name->file : "", name->leaf_time / 1000);
	}

	AUTOFREE char *text = name_list_take(&longest);

	if (text)
		report_warning(
			"-G: a call through a pointer or into another file is a leaf, and the "
			"longest were %s; to see inside one, add + FILE NAME or + FILE @0xOFFSET",
			text);
}

void callee_names_free(struct callee_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
	name_table_free(&names->indexes);
	number_table_free_items(&names->by_place);
	modules_close(names->modules);
	pool_free(&names->strings);
}
