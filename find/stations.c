#include "find/stations.h"

#include <stdlib.h>

#include "arch/registers.h"
#include "find/debuginfo.h"
#include "find/hazards.h"
#include "find/places.h"
#include "support/array.h"

#include "support/sorted.h"

struct name_slot *stations_intern(struct function_set *set, const char *text)
{
	struct name_slot *slot = name_table_find(&set->texts, text);

	return slot ? slot : name_table_add(&set->texts, pool_string(&set->strings, text));
}

struct station *stations_add(struct function_set *set, const struct target *target,
			     uint64_t address, const char *name)
{
	uint64_t offset;

	if (!elf_code_offset(&target->elf, address, &offset))
		return NULL;

	struct station *station = array_add(&set->stations, &set->station_count, sizeof(*station));

	station->function.offset = offset;
	station->function.address = station->scope.address = address;
	station->function.is_default_version = true;
	station->family = station->function.name = station->function.symbol =
		stations_intern(set, name)->name;
	return station;
}

static int by_offset(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->offset == b->offset)
		return function_compare_names(left, right);
	return a->offset < b->offset ? -1 : 1;
}

/* A breakpoint inside an instruction corrupts the program, so no description is taken at its word.
 */
void stations_finish(struct function_set *set, const struct target *target)
{
	struct listing listing = { 0 };
	struct code_map map = { 0 };

	if (!set->station_count)
		return;
	qsort(set->stations, set->station_count, sizeof(struct station), by_offset);
	for (size_t i = 0; i < set->station_count; i++) {
		struct function *place = &set->stations[i].function;

		if (set->stations->kind == STATION_MARKER
			    ? !marker_may_be_at(&target->elf, place->offset)
			    : places_is_inside_instruction(&map, &listing, target,
							   place->address)) {
			place->hazard = "the file describes it where its code does not have it";
			place->state = STATE_INSN;
		} else if (place->state == STATE_OK || hazard_at(target, place->offset)) {
			place->state = (uint8_t)hazard_assess(target, place);
		}
	}
	listing_free(&listing);
	codemap_close(&map);
}

bool stations_have(const struct function_set *set, uint64_t offset)
{
	const struct station *station =
		sorted_nearest(set->stations, set->station_count, sizeof(*station), offset);

	_Static_assert(offsetof(struct station, function.offset) == 0, "the key comes first");
	return station && station->function.offset == offset;
}

void stations_free(struct function_set *set)
{
	debuginfo_close(set);
	free(set->stations);
	free(set->uses.slots);
	name_table_free(&set->texts);
	name_table_free(&set->objects);
}
