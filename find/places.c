#include "find/places.h"

#include <inttypes.h>

#include "support/report.h"

/* Spells an address near the place, in the form that the user chose for the place. */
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
				   const struct place *place, const struct cfg *cfg,
				   const char *name)
{
	uint64_t before = place->address, after = place->address;

	while (cfg_byte(cfg, before) == BYTE_INSIDE_INSTRUCTION)
		before--;
	while (cfg_byte(cfg, after) == BYTE_INSIDE_INSTRUCTION)
		after++;

	const char *message = failure(
		"%s: %s lies inside an instruction, where a probe would corrupt the program; "
		"that one starts at %s, and the next at %s",
		target->name, name, spell(set, target, place, before),
		spell(set, target, place, after));

	return pool_string(&set->strings, message);
}

/* Opens the map if it is still zeroed. */
static void make_cfg_at(struct cfg *cfg, struct code_map *map, const struct target *target,
			uint64_t address)
{
	if (!map->target)
		codemap_open(map, target);
	codemap_range(map, address, &cfg->range);
	cfg_make(cfg, map);
}

const char *places_add(struct function_set *set, const struct target *target,
		       const struct place *place)
{
	struct function function = { .address = place->address, .is_default_version = true };
	bool is_by_distance = place->form == PLACE_BY_DISTANCE;
	bool is_insisted_on = place->is_forced || is_by_distance;
	const char *err = NULL;
	struct cfg cfg = { 0 };
	const struct code_range *range = &cfg.range;
	struct code_map map = { 0 };

	function.name = function.symbol = spell(set, target, place, place->address);
	if (!elf_code_offset(&target->elf, place->address, &function.offset))
		return is_insisted_on ? failure("%s: %s is not in executable code", target->name,
						function.name)
				      : NULL;
	make_cfg_at(&cfg, &map, target, is_by_distance ? place->function->address : place->address);

	enum byte_kind kind = cfg_byte(&cfg, place->address);

	function.is_uncertain = kind != BYTE_STARTS_INSTRUCTION;
	if (function.is_uncertain || place->address != range->start || range->is_fragment)
		function.is_inside = true;
	else
		function.size = range->end - range->start;
	if (is_by_distance && !code_range_has(range, place->address))
		err = failure("%s: %s lies past the function's end", target->name, function.name);
	else if (kind == BYTE_INSIDE_INSTRUCTION && is_by_distance)
		err = name_neighbours(set, target, place, &cfg, function.name);
	else if (kind == BYTE_INSIDE_INSTRUCTION && !place->is_forced)
		set->why_empty = name_neighbours(set, target, place, &cfg, function.name);
	else if (!function.is_uncertain || is_insisted_on)
		functions_append(set, &function);
	cfg_free(&cfg);
	codemap_close(&map);
	return err;
}

bool places_is_inside_instruction(struct code_map *map, struct cfg *cfg,
				  const struct target *target, uint64_t address)
{
	if (!code_range_has(&cfg->range, address))
		make_cfg_at(cfg, map, target, address);
	return cfg_byte(cfg, address) == BYTE_INSIDE_INSTRUCTION;
}

/* `cfg` is the graph of the range that holds the label. */
static void judge_label(struct function *label, struct cfg *cfg, struct code_map *map)
{
	struct code_range *range = &cfg->range;

	if (!range->is_measured && cfg_byte(cfg, label->address) == BYTE_UNKNOWN) {
		code_range_start_at(range, label->address);
		cfg_make(cfg, map);
	}
	label->is_uncertain = label->is_inside = true;
	if (cfg_byte(cfg, label->address) == BYTE_STARTS_INSTRUCTION &&
	    (range->is_measured || cfg->branch_out_count)) {
		label->is_uncertain = false;
		label->is_inside = label->address != range->start;
	}
}

void places_judge_labels(struct function_set *set, const struct target *target)
{
	struct cfg cfg = { 0 };
	struct code_map map = { 0 };

	for (size_t i = 0; i < set->count && target->arch->decoder; i++) {
		struct function *label = &set->items[i];

		if (!label->is_label)
			continue;
		make_cfg_at(&cfg, &map, target, label->address);
		judge_label(label, &cfg, &map);
	}
	cfg_free(&cfg);
	codemap_close(&map);
}
