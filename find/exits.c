#include "find/exits.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/hazards.h"
#include "support/memory.h"
#include "support/report.h"

enum { MAX_CHUNKS = 256 };

#define INDIRECT_JUMP "it jumps to an address that is known only at run time"

static void append(struct function_cfg ***fn_cfgs, size_t *count, struct function_cfg *fn_cfg)
{
	*(struct function_cfg **)array_add(fn_cfgs, count, sizeof(struct function_cfg *)) = fn_cfg;
}

static struct function_cfg *new_function_cfg(struct exits *exits, struct module *module,
					     uint64_t address, uint64_t key)
{
	struct function_cfg *fn_cfg = xcalloc(1, sizeof(*fn_cfg));

	fn_cfg->owner = exits;
	fn_cfg->index = exits->count;
	fn_cfg->module = module;
	number_table_set(&exits->by_start, address, key, fn_cfg);
	append(&exits->fn_cfgs, &exits->count, fn_cfg);
	return fn_cfg;
}

static struct function_cfg *function_cfg_of(struct exits *exits, struct module *module,
					    const struct code_range *range)
{
	struct function_cfg *fn_cfg =
		number_table_get(&exits->by_start, range->start, (uintptr_t)module);
	const struct target *target = module->target;

	if (fn_cfg)
		return fn_cfg;
	fn_cfg = new_function_cfg(exits, module, range->start, (uintptr_t)module);
	fn_cfg->cfg.range = *range;
	if (!elf_code_offset(&target->elf, gocode_entry(target, range->start),
			     &fn_cfg->entry_offset))
		fn_cfg->unseen = UNCERTAIN_CODE;
	return fn_cfg;
}

/* Returns a function that starts at the address, even if that lies inside another. */
static struct function_cfg *function_at(struct exits *exits, struct module *module,
					uint64_t address)
{
	struct code_range range;

	codemap_range(module_map(module), address, &range);
	if (range.start != address)
		code_range_start_at(&range, address);
	return function_cfg_of(exits, module, &range);
}

struct function_cfg *exits_add(struct exits *exits, const struct target *target, uint64_t address)
{
	return function_at(exits, modules_add(&exits->modules, target), address);
}

static void depend(struct function_cfg *fn_cfg, struct function_cfg *on)
{
	append(&on->dependants, &on->dependant_count, fn_cfg);
}

static void add_link(struct function_cfg *fn_cfg, struct function_cfg *chunk, uint64_t address,
		     bool is_own)
{
	struct link *link = array_add(&fn_cfg->links, &fn_cfg->link_count, sizeof(*link));

	*link = (struct link){ chunk, address, is_own };
	depend(fn_cfg, chunk);
}

static void add_exit(struct function_cfg *fn_cfg, const struct branch_out *branch_out,
		     enum exit_kind kind, struct function_cfg *destination)
{
	const struct elf *elf = &fn_cfg->module->target->elf;
	uint64_t offset;

	if (destination)
		depend(fn_cfg, destination);
	if (!elf_code_offset(elf, branch_out->address, &offset) ||
	    hazard_at(fn_cfg->module->target, offset) ||
	    (branch_out->flow == FLOW_BRANCH && !*branch_out->condition.register_name)) {
		if (kind != EXIT_SHARING)
			fn_cfg->unseen = REFUSED_EXIT;
		return;
	}

	struct exit *exit = array_add(&fn_cfg->exits, &fn_cfg->exit_count, sizeof(*exit));

	exit->offset = offset;
	exit->destination = destination;
	exit->condition = branch_out->condition;
	exit->kind = (uint8_t)kind;
	exit->is_conditional = branch_out->flow == FLOW_BRANCH;
	if (branch_out->flow != FLOW_SLOT_JUMP)
		exit->target = branch_out->target;
}

static void add_lost_exit(struct function_cfg *fn_cfg, const struct branch_out *branch_out,
			  const char *cause)
{
	fn_cfg->unprobed_exit = cause;
	add_exit(fn_cfg, branch_out, EXIT_LOST, NULL);
}

static void add_destination(struct module *module, uint64_t address, void *context)
{
	struct function_cfg *slot = context;
	uint64_t offset;

	if (module != slot->module && slot->owner->follows != FOLLOWS_LIBRARIES)
		slot->unprobed_exit = UNKNOWN_IMPORT;
	else if (elf_code_offset(&module->target->elf, address, &offset))
		add_link(slot, function_at(slot->owner, module, address), address, false);
}

static void leave_through_slot(struct function_cfg *fn_cfg, const struct branch_out *branch_out,
			       uint64_t address)
{
	struct exits *exits = fn_cfg->owner;
	/* Modules are aligned, so this key differs from that of every code range. */
	uint64_t key = (uintptr_t)fn_cfg->module + 1;
	struct function_cfg *slot = number_table_get(&exits->by_start, address, key);

	if (exits->follows == FOLLOWS_NOTHING) {
		add_exit(fn_cfg, branch_out, EXIT_JUMP, NULL);
		return;
	}
	if (!slot) {
		slot = new_function_cfg(exits, fn_cfg->module, address, key);

		enum slot_kind kind = modules_follow_slot(exits->modules, fn_cfg->module, address,
							  add_destination, slot);

		if (kind == SLOT_VARIABLE)
			slot->unprobed_exit = INDIRECT_JUMP;
		else if (kind == SLOT_FUNCTION && !slot->link_count)
			slot->unprobed_exit = UNKNOWN_IMPORT;
	}
	if (slot->unprobed_exit)
		add_lost_exit(fn_cfg, branch_out, slot->unprobed_exit);
	else
		add_exit(fn_cfg, branch_out, EXIT_JUMP, slot);
}

/* Makes a range of the same file a chunk, which control enters at that address. */
static struct function_cfg *link_range(struct function_cfg *fn_cfg, const struct code_range *range,
				       uint64_t address, bool is_own)
{
	struct function_cfg *chunk = function_cfg_of(fn_cfg->owner, fn_cfg->module, range);

	add_link(fn_cfg, chunk, address, is_own);
	return chunk;
}

/* Links a function to the next one, which it runs on into, past any padding between them. */
static void run_on(struct function_cfg *fn_cfg)
{
	struct module *module = fn_cfg->module;

	for (uint64_t address = fn_cfg->cfg.range.end;;) {
		struct code_range range;

		codemap_range(&module->map, address, &range);
		if (range.start == address) {
			if (!fn_cfg->next)
				fn_cfg->next = link_range(fn_cfg, &range, address, false);
			return;
		}

		struct instruction next;

		codemap_decode(module->target, address, NULL, &next);
		if (next.flow != FLOW_PADDING || !codemap_spend(&module->map, next.length)) {
			if (next.flow != FLOW_TRAP)
				fn_cfg->unseen = UNCERTAIN_CODE;
			return;
		}
		address += next.length;
	}
}

static void link_fragment(struct function_cfg *fn_cfg, struct code_range *range, uint64_t address)
{
	range->is_fragment = true;
	link_range(fn_cfg, range, address, true);
}

static void leave_directly(struct function_cfg *fn_cfg, const struct branch_out *branch_out)
{
	const struct target *target = fn_cfg->module->target;
	struct exits *exits = fn_cfg->owner;
	const struct code_range *own = &fn_cfg->cfg.range;
	uint64_t address = branch_out->target, offset, slot;

	if (!elf_code_offset(&target->elf, address, &offset)) {
		fn_cfg->unseen = UNCERTAIN_CODE;
		return;
	}

	struct code_range range;

	codemap_range(&fn_cfg->module->map, address, &range);
	/* A range without a known end has no known middle, so one starts where control arrives. */
	if (!range.is_measured && range.start != address)
		code_range_start_at(&range, address);
	if (address == own->start) {
		/* Go starts over once its stack has grown, before the call is counted. */
		if (offset == fn_cfg->entry_offset && !own->is_fragment)
			add_exit(fn_cfg, branch_out, EXIT_JUMP, fn_cfg);
	} else if (address == own->end && branch_out->flow == FLOW_BRANCH &&
		   range.start != address) {
		run_on(fn_cfg);
	} else if (!range.name &&
		   (!branch_out->has_frame || got_section_has(&target->elf, ".plt", address)) &&
		   (slot = codemap_stub_slot(target, address))) {
		leave_through_slot(fn_cfg, branch_out, slot);
	} else if (codemap_is_fragment_of(&range, own)) {
		link_fragment(fn_cfg, &range, address);
	} else if (range.start != address || branch_out->has_frame) {

		/* A jump to a range's start is a tail call, even to a shared epilogue. */
		add_exit(fn_cfg, branch_out, range.start == address ? EXIT_JUMP : EXIT_SHARING,
			 link_range(fn_cfg, &range, address, false));
	} else {
		add_exit(fn_cfg, branch_out, EXIT_JUMP,
			 exits->follows ? function_cfg_of(exits, fn_cfg->module, &range)
					: number_table_get(&exits->by_start, address,
							   (uintptr_t)fn_cfg->module));
	}
}

/*
 * A cold fragment with only cases and landing pads has no jump to it, but its unwind entry follows
 * its function's.
 */
static void link_hidden_fragment(struct function_cfg *fn_cfg, uint64_t case_address)
{
	const struct code_range *own = &fn_cfg->cfg.range;
	struct code_range range;

	codemap_range(&fn_cfg->module->map, own->successor, &range);
	if (own->successor && range.start == own->successor &&
	    (range.is_fragment || (codemap_is_fragment_of(&range, own) &&
				   case_address >= range.start && case_address < range.end)))
		link_fragment(fn_cfg, &range, range.start);
}

static void explore(struct function_cfg *fn_cfg)
{
	struct cfg *cfg = &fn_cfg->cfg;

	if (!fn_cfg->entry_offset)
		return;
	cfg_make(cfg, &fn_cfg->module->map);
	fn_cfg->unseen = cfg->doubt;
	fn_cfg->calls_in_place = cfg->calls_in_place;
	for (size_t i = 0; i < cfg->branch_out_count; i++) {
		const struct branch_out *branch_out = &cfg->branches_out[i];

		if (branch_out->flow == FLOW_RETURN)
			add_exit(fn_cfg, branch_out, EXIT_RETURN, NULL);
		else if (branch_out->flow == FLOW_SLOT_JUMP)
			leave_through_slot(fn_cfg, branch_out, branch_out->target);
		else if (branch_out->flow == FLOW_INDIRECT_JUMP)
			add_lost_exit(fn_cfg, branch_out, INDIRECT_JUMP);
		else if (branch_out->flow == FLOW_TABLE_JUMP)
			link_hidden_fragment(fn_cfg, branch_out->target);
		else
			leave_directly(fn_cfg, branch_out);
	}
	if (cfg->has_hidden_ways)
		link_hidden_fragment(fn_cfg, 0);
	if (cfg->runs_on)
		run_on(fn_cfg);
}

bool function_cfg_has_chunk(const struct function_cfg *fn_cfg, const struct function_cfg *chunk)
{
	for (size_t i = 0; i < fn_cfg->chunk_count; i++)
		if (fn_cfg->chunks[i] == chunk)
			return true;
	return false;
}

bool function_cfg_loops_at(const struct function_cfg *fn_cfg, const struct function_cfg *chunk,
			   const struct exit *exit)
{
	if (exit->kind != EXIT_JUMP || chunk->module != fn_cfg->module)
		return false;
	return exit->target == fn_cfg->cfg.range.start;
}

bool function_cfg_leaves_at(const struct function_cfg *fn_cfg, const struct function_cfg *chunk,
			    const struct exit *exit)
{
	for (size_t i = 0; exit->kind == EXIT_SHARING && i < fn_cfg->own_count; i++)
		if (fn_cfg->chunks[i] == exit->destination)
			return false;
	return !function_cfg_loops_at(fn_cfg, chunk, exit);
}

static void add_chunk(struct function_cfg *fn_cfg, struct function_cfg *chunk)
{
	if (function_cfg_has_chunk(fn_cfg, chunk))
		return;
	if (fn_cfg->chunk_count == MAX_CHUNKS) {
		fn_cfg->unseen = UNCERTAIN_CODE;
		return;
	}
	append(&fn_cfg->chunks, &fn_cfg->chunk_count, chunk);
}

static void add_linked_chunks(struct function_cfg *fn_cfg, bool only_own)
{
	for (size_t i = 0; i < fn_cfg->chunk_count; i++) {
		const struct function_cfg *chunk = fn_cfg->chunks[i];

		for (size_t k = 0; k < chunk->link_count; k++) {
			if (!codemap_spend(module_map(fn_cfg->module),
					   1 + fn_cfg->chunk_count / 8)) {
				fn_cfg->unseen = UNCERTAIN_CODE;
				return;
			}
			if (chunk->links[k].is_own || !only_own)
				add_chunk(fn_cfg, chunk->links[k].fn_cfg);
		}
	}
}

static void gather_chunks(struct function_cfg *fn_cfg)
{
	for (size_t i = 0; i < fn_cfg->link_count; i++) {
		const struct link *link = &fn_cfg->links[i];

		if (link->address != link->fn_cfg->cfg.range.start &&
		    cfg_byte(&link->fn_cfg->cfg, link->address) != BYTE_STARTS_INSTRUCTION)
			fn_cfg->unseen = UNCERTAIN_CODE;
	}
	add_chunk(fn_cfg, fn_cfg);
	add_linked_chunks(fn_cfg, true);
	fn_cfg->own_count = fn_cfg->chunk_count;
	add_linked_chunks(fn_cfg, false);
	if (!fn_cfg->unprobed_exit)
		fn_cfg->unprobed_exit = fn_cfg->unseen;
}

static void propagate_unprobed_exits(const struct exits *exits)
{
	struct function_cfg **pending = xcalloc(exits->count, sizeof(struct function_cfg *));
	size_t count = 0;

	for (size_t i = 0; i < exits->count; i++)
		if (exits->fn_cfgs[i]->unprobed_exit)
			pending[count++] = exits->fn_cfgs[i];
	while (count) {
		const struct function_cfg *cause = pending[--count];

		for (size_t i = cause->dependant_count; i--;) {
			struct function_cfg *fn_cfg = cause->dependants[i];

			if (fn_cfg->unprobed_exit)
				continue;
			fn_cfg->unprobed_exit = cause->unprobed_exit;
			pending[count++] = fn_cfg;
		}
	}
	free(pending);
}

void exits_explore(struct exits *exits)
{
	for (size_t i = 0; i < exits->count; i++) {
		progress_show("finding exits", i, exits->count);
		explore(exits->fn_cfgs[i]);
	}
	for (size_t i = 0; i < exits->count; i++)
		gather_chunks(exits->fn_cfgs[i]);
	propagate_unprobed_exits(exits);
	if (!exits->keeps_cfgs)
		exits_drop_cfgs(exits);
}

void exits_drop_cfgs(struct exits *exits)
{
	for (size_t i = 0; i < exits->count; i++)
		cfg_free(&exits->fn_cfgs[i]->cfg);
}

void exits_free(struct exits *exits)
{
	for (size_t i = 0; i < exits->count; i++) {
		struct function_cfg *fn_cfg = exits->fn_cfgs[i];

		cfg_free(&fn_cfg->cfg);
		free(fn_cfg->dependants);
		free(fn_cfg->exits);
		free(fn_cfg->links);
		free(fn_cfg->chunks);
		free(fn_cfg);
	}
	free(exits->fn_cfgs);
	free(exits->by_start.slots);
	modules_close(exits->modules);
}
