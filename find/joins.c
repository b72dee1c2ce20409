#include "find/joins.h"

#include "find/exits.h"
#include "support/search.h"

struct join_search {
	struct code_map *map;
	struct join_question *questions;
	size_t count;
	struct cfg cfg; /* the last that was made */
};

static const struct cfg *cfg_around(struct join_search *search, uint64_t address)
{
	struct code_range range;

	codemap_range(search->map, address, &range);
	if (range.start != search->cfg.range.start || !range.start) {
		search->cfg.range = range;
		cfg_make(&search->cfg, search->map);
	}
	return &search->cfg;
}

/* The addresses after a stretch's first, up to its end. */
static struct address_range inside_of(const struct stretch *stretch)
{
	return (struct address_range){ stretch->start + 1,
				       stretch->start + (uint32_t)stretch->length };
}

/* Another symbol or a label inside the stretch would start a range of its own. */
static bool may_join_from_within(struct join_search *search, const struct join_question *question)
{
	const struct stretch *stretch = question->stretch;
	const struct function_cfg *fn_cfg = question->fn_cfg;
	struct address_range inside = inside_of(stretch);
	const struct cfg *cfg = cfg_around(search, inside.highest);

	if (cfg_byte(cfg, stretch->start) != BYTE_STARTS_INSTRUCTION ||
	    cfg_byte(cfg, inside.highest) != BYTE_STARTS_INSTRUCTION ||
	    cfg_may_jump_into(cfg, search->map, inside, stretch->ends_prologue))
		return true;
	for (size_t i = 1; fn_cfg && !stretch->ends_prologue && i < fn_cfg->own_count; i++)
		if (cfg_may_jump_into(cfg_around(search, fn_cfg->chunks[i]->cfg.range.start),
				      search->map, inside, false))
			return true;
	return false;
}

/* Most such bytes are the middle of some other instruction; what is not known counts as a jump. */
static void take_possible_jump(uint64_t address, uint64_t target, void *context)
{
	struct join_search *search = context;
	struct join_question *question =
		sorted_nearest(search->questions, search->count, sizeof(*question), target - 1);

	if (!question || question->is_joined || target > inside_of(question->stretch).highest)
		return;

	const struct cfg *cfg = cfg_around(search, address);
	struct instruction instruction;

	while (cfg_byte(cfg, address) == BYTE_INSIDE_INSTRUCTION)
		address--;
	codemap_decode(search->map->target, address, NULL, &instruction);
	question->is_joined =
		cfg_byte(cfg, address) == BYTE_UNKNOWN || instruction.target == target;
}

static void search_code(struct span code, uint64_t address, void *context)
{
	struct join_search *search = context;
	struct address_range targets = {
		search->questions->start + 1,
		inside_of(search->questions[search->count - 1].stretch).highest,
	};

	search->map->target->arch->decoder->each_possible_jump(code, address, targets,
							       take_possible_jump, search);
}

void joins_find(struct module *module, struct join_question *questions, size_t count)
{
	struct join_search search = { module_map(module), questions, .count = count };

	sorted_make(questions, count, sizeof(*questions));
	for (size_t i = 0; i < count; i++)
		questions[i].is_joined = may_join_from_within(&search, &questions[i]);
	/* Assembly jumps into the middle of other functions, from anywhere in the file. */
	if (count)
		module_each_code_segment(module, search_code, &search);
	cfg_free(&search.cfg);
}
