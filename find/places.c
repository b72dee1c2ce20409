#include "find/places.h"

#include <inttypes.h>

#include "support/report.h"

/* An address near the place, in the form that the user chose. */
static const char *spell(struct function_set *set, const struct target *target,
			 const struct place *place, uint64_t address)
{
	const char *name = "", *mark = "";
	uint64_t number = address;

	if (place->form == PLACE_BY_DISTANCE) {
		name = place->function->name;
		mark = "+";
		number -= place->function->address;
	} else if (place->form == PLACE_BY_FILE_OFFSET) {
		mark = "@";
		elf_file_offset(&target->elf, address, &number);
	}
	return pool_take(&set->strings, format_text("%s%s0x%" PRIx64, name, mark, number));
}

static const char *name_neighbours(struct function_set *set, const struct target *target,
				   const struct place *place, const struct listing *listing)
{
	uint64_t before = place->address, after = place->address;

	while (listing_byte(listing, before) == BYTE_INSIDE_INSTRUCTION)
		before--;
	while (listing_byte(listing, after) == BYTE_INSIDE_INSTRUCTION)
		after++;

	const char *message = failure(
		"%s: %s lies inside an instruction, where a probe would corrupt the program; "
		"that one starts at %s, and the next at %s",
		target->name, spell(set, target, place, place->address),
		spell(set, target, place, before), spell(set, target, place, after));

	return pool_string(&set->strings, message);
}

const char *places_add(struct function_set *set, const struct target *target,
		       const struct place *place)
{
	struct function function = { .address = place->address, .is_default_version = true };
	bool is_by_distance = place->form == PLACE_BY_DISTANCE;
	const char *problem = NULL;
	struct listing listing;
	struct code_map map;

	function.name = function.symbol = spell(set, target, place, place->address);
	if (!elf_code_offset(&target->elf, place->address, &function.offset))
		return place->is_forced || is_by_distance
			       ? failure("%s: %s is not in executable code", target->name,
					 function.name)
			       : NULL;
	codemap_open(&map, target);

	struct piece piece =
		codemap_piece(&map, is_by_distance ? place->function->address : place->address);

	listing_make(&listing, &map, &piece);

	enum byte_kind kind = listing_byte(&listing, place->address);

	function.is_uncertain = kind != BYTE_STARTS_INSTRUCTION;
	function.is_inside =
		function.is_uncertain || place->address != piece.start || piece.is_fragment;
	function.size = function.is_inside ? 0 : piece.end - piece.start;
	if (is_by_distance && place->address - piece.start >= piece.end - piece.start)
		problem =
			failure("%s: %s lies past the function's end", target->name, function.name);
	else if (kind == BYTE_INSIDE_INSTRUCTION && is_by_distance)
		problem = name_neighbours(set, target, place, &listing);
	else if (kind == BYTE_INSIDE_INSTRUCTION && !place->is_forced)
		set->why_empty = name_neighbours(set, target, place, &listing);
	else if (!function.is_uncertain || place->is_forced || is_by_distance)
		functions_append(set, &function);
	listing_free(&listing);
	codemap_close(&map);
	return problem;
}

bool places_is_inside_instruction(struct code_map *map, struct listing *listing,
				  const struct target *target, uint64_t address)
{
	if (!map->target)
		codemap_open(map, target);
	if (address - listing->piece.start >= listing->piece.end - listing->piece.start) {
		listing_free(listing);
		listing->piece = codemap_piece(map, address);
		listing_make(listing, map, &listing->piece);
	}
	return listing_byte(listing, address) == BYTE_INSIDE_INSTRUCTION;
}

static void judge_label(struct function *label, struct code_map *map)
{
	struct piece piece = codemap_piece(map, label->address);
	struct listing listing;

	listing_make(&listing, map, &piece);
	if (!piece.is_measured && listing_byte(&listing, label->address) == BYTE_UNKNOWN) {
		listing_free(&listing);
		piece = (struct piece){ .start = label->address, .end = piece.end };
		listing_make(&listing, map, &piece);
	}
	label->is_uncertain = listing_byte(&listing, label->address) != BYTE_STARTS_INSTRUCTION ||
			      (!piece.is_measured && !listing.departure_count);
	label->is_inside = label->is_uncertain || label->address != piece.start;
	listing_free(&listing);
}

void places_judge_labels(struct function_set *set, const struct target *target)
{
	struct code_map map = { 0 };

	for (size_t i = 0; i < set->count && target->arch->decoder; i++) {
		if (!set->items[i].is_label)
			continue;
		if (!map.target)
			codemap_open(&map, target);
		judge_label(&set->items[i], &map);
	}
	codemap_close(&map);
}
