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
	return pool_take(&set->strings, xasprintf("%s%s0x%" PRIx64, name, mark, number));
}

static const char *name_neighbours(struct function_set *set, const struct target *target,
				   const struct place *place, const struct listing *listing,
				   const char *name)
{
	uint64_t before = place->address, after = place->address;

	while (listing_byte(listing, before) == BYTE_INSIDE_INSTRUCTION)
		before--;
	while (listing_byte(listing, after) == BYTE_INSIDE_INSTRUCTION)
		after++;

	const char *message = failure(
		"%s: %s lies inside an instruction, where a probe would corrupt the program; "
		"that one starts at %s, and the next at %s",
		target->name, name, spell(set, target, place, before),
		spell(set, target, place, after));

	return pool_string(&set->strings, message);
}

/* Opens the map if it is still zeroed. */
static void list_piece_at(struct listing *listing, struct code_map *map,
			  const struct target *target, uint64_t address)
{
	if (!map->target)
		codemap_open(map, target);
	codemap_piece(map, address, &listing->piece);
	listing_make(listing, map);
}

const char *places_add(struct function_set *set, const struct target *target,
		       const struct place *place)
{
	struct function function = { .address = place->address, .is_default_version = true };
	bool is_by_distance = place->form == PLACE_BY_DISTANCE;
	bool is_insisted_on = place->is_forced | is_by_distance;
	const char *err = NULL;
	struct listing listing = { 0 };
	const struct piece *piece = &listing.piece;
	struct code_map map = { 0 };

	function.name = function.symbol = spell(set, target, place, place->address);
	if (!elf_code_offset(&target->elf, place->address, &function.offset))
		return is_insisted_on ? failure("%s: %s is not in executable code", target->name,
						function.name)
				      : NULL;
	list_piece_at(&listing, &map, target,
		      is_by_distance ? place->function->address : place->address);

	enum byte_kind kind = listing_byte(&listing, place->address);

	function.is_uncertain = kind != BYTE_STARTS_INSTRUCTION;
	if (function.is_uncertain || place->address != piece->start || piece->is_fragment)
		function.is_inside = true;
	else
		function.size = piece->end - piece->start;
	if (is_by_distance && !piece_has(piece, place->address))
		err = failure("%s: %s lies past the function's end", target->name, function.name);
	else if (kind == BYTE_INSIDE_INSTRUCTION && is_by_distance)
		err = name_neighbours(set, target, place, &listing, function.name);
	else if (kind == BYTE_INSIDE_INSTRUCTION && !place->is_forced)
		set->why_empty = name_neighbours(set, target, place, &listing, function.name);
	else if (!function.is_uncertain || is_insisted_on)
		functions_append(set, &function);
	listing_free(&listing);
	codemap_close(&map);
	return err;
}

bool places_is_inside_instruction(struct code_map *map, struct listing *listing,
				  const struct target *target, uint64_t address)
{
	if (!piece_has(&listing->piece, address))
		list_piece_at(listing, map, target, address);
	return listing_byte(listing, address) == BYTE_INSIDE_INSTRUCTION;
}

/* The listing is that of its piece. */
static void judge_label(struct function *label, struct listing *listing, struct code_map *map)
{
	struct piece *piece = &listing->piece;

	if (!piece->is_measured && listing_byte(listing, label->address) == BYTE_UNKNOWN) {
		piece_start_at(piece, label->address);
		listing_make(listing, map);
	}
	label->is_uncertain = label->is_inside = true;
	if (listing_byte(listing, label->address) == BYTE_STARTS_INSTRUCTION &&
	    (piece->is_measured || listing->departure_count)) {
		label->is_uncertain = false;
		label->is_inside = label->address != piece->start;
	}
}

void places_judge_labels(struct function_set *set, const struct target *target)
{
	struct listing listing = { 0 };
	struct code_map map = { 0 };

	for (size_t i = 0; i < set->count && target->arch->decoder; i++) {
		struct function *label = &set->items[i];

		if (!label->is_label)
			continue;
		list_piece_at(&listing, &map, target, label->address);
		judge_label(label, &listing, &map);
	}
	listing_free(&listing);
	codemap_close(&map);
}
