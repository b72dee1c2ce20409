#include "find/insn_site.h"

#include <stdlib.h>

#include "arch/registers.h"
#include "find/hazards.h"
#include "find/places.h"
#include "support/memory.h"
#include "support/search.h"

struct insn_site *insn_sites_add(struct function_set *set, const struct target *target,
				 uint64_t address, const char *name)
{
	uint64_t offset;

	if (!elf_code_offset(&target->elf, address, &offset))
		return NULL;

	struct insn_site *insn_site =
		array_add(&set->insn_sites, &set->insn_site_count, sizeof(*insn_site));

	insn_site->function.offset = offset;
	insn_site->function.address = insn_site->scope.address = address;
	insn_site->function.is_default_version = true;
	insn_site->point_key = insn_site->function.name = insn_site->function.symbol =
		functions_intern(set, name)->name;
	return insn_site;
}

static int by_offset(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->offset == b->offset)
		return function_compare_names(left, right);
	return a->offset < b->offset ? -1 : 1;
}

static void note_jump(uint64_t address, void *is_target)
{
	(void)address;
	*(bool *)is_target = true;
}

/*
 * Whether the instruction before an address runs on into it. If not, whatever DWARF describes at
 * the address lies after its label, and so on every path through that label.
 */
static bool is_run_into(const struct cfg *cfg, const struct target *target, uint64_t address)
{
	enum { MAX_INSTRUCTION = 15 };
	struct instruction before;

	for (uint64_t length = 1; length <= MAX_INSTRUCTION; length++) {
		if (cfg_byte(cfg, address - length) != BYTE_STARTS_INSTRUCTION)
			continue;
		codemap_decode(target, address - length, NULL, &before);
		return before.length == length &&
		       (before.flow == FLOW_ON || before.flow == FLOW_CALL ||
			before.flow == FLOW_BRANCH);
	}
	return false;
}

/* Returns why an inlined copy's hits would not be its calls, or NULL. `cfg` holds the copy. */
static const char *why_miscounted(const struct insn_site *insn_site, const struct cfg *cfg,
				  struct code_map *map)
{
	bool is_target = false;

	if (insn_site->scope.start == DWARF_STARTS_LOOP)
		return "the inlined copy starts with a loop, and each round would be a hit";
	if (insn_site->scope.start == DWARF_STARTS_EARLY)
		return "the inlined copy starts before a branch that may lead past it";
	if (insn_site->scope.start == DWARF_STARTS_EMPTY &&
	    is_run_into(cfg, map->target, insn_site->function.address))
		cfg_each_jump_to(cfg, map, insn_site->function.address, note_jump, &is_target);
	return is_target ? "the inlined copy has no code of its own, and other paths join there"
			 : NULL;
}

/* A breakpoint inside an instruction corrupts the program, so notes and DWARF are not trusted. */
void insn_sites_finish(struct function_set *set, const struct target *target)
{
	struct cfg cfg = { 0 };
	struct code_map map = { 0 };

	if (!set->insn_site_count)
		return;
	qsort(set->insn_sites, set->insn_site_count, sizeof(struct insn_site), by_offset);
	for (size_t i = 0; i < set->insn_site_count; i++) {
		struct function *place = &set->insn_sites[i].function;
		const char *miscount;

		if (set->insn_sites->kind == INSN_SITE_USDT
			    ? !marker_may_be_at(&target->elf, place->offset)
			    : places_is_inside_instruction(&map, &cfg, target, place->address)) {
			place->hazard = "the file describes it where its code does not have it";
			place->state = STATE_INSN;
		} else if (hazard_at(target, place->offset)) {
			place->state = (uint8_t)hazard_assess(target, place);
		} else if ((miscount = why_miscounted(&set->insn_sites[i], &cfg, &map))) {
			place->hazard = miscount;
			place->state = STATE_MISCOUNT;
		}
	}
	cfg_free(&cfg);
	codemap_close(&map);
}

bool insn_sites_have(const struct function_set *set, uint64_t offset)
{
	const struct insn_site *insn_site =
		sorted_nearest(set->insn_sites, set->insn_site_count, sizeof(*insn_site), offset);

	_Static_assert(offsetof(struct insn_site, function.offset) == 0, "the key comes first");
	return insn_site && insn_site->function.offset == offset;
}
