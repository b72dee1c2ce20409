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
	return (struct address_range){ stretch->start + 1, stretch->end };
}

static bool may_join_from_within(struct join_search *search, const struct join_question *question)
{
	const struct stretch *stretch = question->stretch;
	const struct function_cfg *fn_cfg = question->fn_cfg;
	const struct cfg *cfg = fn_cfg ? &fn_cfg->cfg : cfg_around(search, stretch->start);
	struct code_range range;

	/* Another symbol or a label inside the stretch would start a range of its own. */
	codemap_range(search->map, stretch->end, &range);
	if (range.start != cfg->range.start ||
	    cfg_byte(cfg, stretch->end) != BYTE_STARTS_INSTRUCTION ||
	    cfg_may_jump_into(cfg, search->map, inside_of(stretch)))
		return true;
	for (size_t i = 1; fn_cfg && i < fn_cfg->own_count; i++)
		if (cfg_may_jump_into(&fn_cfg->chunks[i]->cfg, search->map, inside_of(stretch)))
			return true;
	return false;
}

/* Most such bytes are the middle of some other instruction; what is not known counts as a jump. */
static void take_possible_jump(uint64_t address, uint64_t target, void *context)
{
	struct join_search *search = context;
	struct join_question *question =
		sorted_nearest(search->questions, search->count, sizeof(*question), target - 1);

	if (!question || question->is_joined || target > question->stretch->end)
		return;

	const struct cfg *own = question->fn_cfg ? &question->fn_cfg->cfg : NULL;
	const struct cfg *cfg =
		own && code_range_has(&own->range, address) ? own : cfg_around(search, address);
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
		search->questions[search->count - 1].stretch->end,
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
