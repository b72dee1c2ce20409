#include "find/stations.h"

#include <stdlib.h>

#include "arch/registers.h"
#include "find/debuginfo.h"
#include "find/listing.h"
#include "support/search.h"

const char *stations_intern(struct function_set *set, const char *text)
{
	const struct name_slot *slot = name_table_find(&set->families, text);

	return (slot ? slot : name_table_add(&set->families, pool_string(&set->strings, text)))
		->name;
}

struct station *stations_add(struct function_set *set, const struct target *target,
			     uint64_t address, const char *name)
{
	uint64_t offset;

	if (!elf_code_offset(&target->elf, address, &offset))
		return NULL;
	set->stations = grow(set->stations, set->station_count, sizeof(struct station));

	struct station *station = memset(&set->stations[set->station_count++], 0, sizeof(*station));

	station->function.offset = offset;
	station->function.address = station->scope.address = address;
	station->function.is_default_version = true;
	station->family = station->function.name = station->function.symbol =
		stations_intern(set, name);
	return station;
}

static uint64_t offset_at(const void *stations, size_t index)
{
	return ((const struct station *)stations)[index].function.offset;
}

static int by_offset(const void *left, const void *right)
{
	int order = compare_numbers(offset_at(left, 0), offset_at(right, 0));

	return order ? order : function_compare_names(left, right);
}

/* A breakpoint inside an instruction corrupts the program, so DWARF is not taken at its word. */
static bool is_inside_instruction(struct listing *listing, struct code_map *map, uint64_t address)
{
	if (address >= listing->piece.end) {
		struct piece piece = codemap_piece(map, address);

		listing_free(listing);
		listing_make(listing, map, &piece);
	}
	return listing_byte(listing, address) == BYTE_INSIDE_INSTRUCTION;
}

void stations_finish(struct function_set *set, const struct target *target)
{
	struct listing listing = { 0 };
	struct code_map map = { 0 };

	if (!set->station_count)
		return;
	qsort(set->stations, set->station_count, sizeof(struct station), by_offset);
	if (set->stations->kind != STATION_MARKER && target->arch->decoder)
		codemap_open(&map, target);
	for (size_t i = 0; i < set->station_count; i++) {
		struct function *place = &set->stations[i].function;

		if (map.target ? is_inside_instruction(&listing, &map, place->address)
			       : set->stations->kind == STATION_MARKER &&
					 !marker_may_be_at(&target->elf, place->offset))
			place->hazard = "the file describes it where its code does not have it";
		else
			place->hazard = arch_instruction_hazard(&target->elf, place->offset);
		place->state = place->hazard ? STATE_INSN : STATE_OK;
	}
	listing_free(&listing);
	codemap_close(&map);
}

bool stations_have(const struct function_set *set, uint64_t offset)
{
	size_t first = search_first(set->stations, set->station_count, offset, offset_at);

	return first < set->station_count && offset_at(set->stations, first) == offset;
}

void stations_free(struct function_set *set)
{
	debuginfo_close(set);
	free(set->stations);
	name_table_free(&set->families);
	name_table_free(&set->objects);
}
