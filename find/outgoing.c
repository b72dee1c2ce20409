#include "find/outgoing.h"

#include <stdlib.h>

#include "find/exits.h"
#include "find/gocode.h"
#include "find/hazards.h"
#include "support/search.h"

/* Compilers call these by themselves, and often from a hot loop. */
#define HELPERS \
	"__x86.get_pc_thunk. runtime.morestack runtime.gcWriteBarrier gcWriteBarrier runtime.duff"

static bool is_in_plt(const struct elf *elf, uint64_t address)
{
	struct elf_section section;

	for (uint32_t i = 0; elf_section(elf, i, &section); i++)
		if (section.address && address - section.address < section.size)
			return has_prefix(section.name, ".plt") ||
			       has_prefix(section.name, ".iplt");
	return true;
}

uint64_t outgoing_plt_slot(const struct target *target, uint64_t address)
{
	uint64_t slot = codemap_stub_slot(target, address);

	return slot && is_in_plt(&target->elf, address) ? slot : 0;
}

static const char *hazard_of(const struct target *target, uint64_t address)
{
	uint64_t offset;

	return elf_code_offset(&target->elf, address, &offset) ? hazard_at(target, offset)
							       : UNCERTAIN_CODE;
}

/* NULL outside any symbol. */
static const char *name_around(struct module *module, uint64_t address)
{
	struct code_range range;

	codemap_range(module_map(module), address, &range);
	return range.name;
}

static void aim_at(struct outgoing_call *call, const struct module *module, uint64_t address)
{
	uint64_t offset;

	if (!address || !elf_code_offset(&module->target->elf, address, &offset))
		return;
	call->callee_file = module->target;
	call->callee = address;
}

static void aim_through_slot(struct outgoing_call *call, struct module *module, uint64_t slot)
{
	struct slot_binding binding = module_slot_binding(module, slot);

	call->slot = slot;
	call->import = binding.is_resolver && !binding.name ? name_around(module, binding.address)
							    : binding.name;
	if (!binding.is_resolver)
		aim_at(call, module, binding.address);
	call->is_pointer = !call->import && !call->callee;
	call->operand = (struct jump_operand){ .displacement = (int64_t)slot,
					       .is_memory = true,
					       .is_known = true };
}

/* `slot` is where an earlier instruction has loaded the pointer from, or 0. */
static void aim(struct outgoing_call *call, struct module *module, uint64_t direct, uint64_t slot)
{
	const struct target *target = module->target;

	if (direct) {
		call->arrival = direct;
		if ((slot = outgoing_plt_slot(target, direct)))
			aim_through_slot(call, module, slot);
		else
			aim_at(call, module, direct);
		return;
	}

	struct jump_operand operand = target->arch->decoder->jump_operand(
		&target->elf, elf_bytes_at(&target->elf, call->address), call->address);

	if (operand.is_known && operand.is_memory && !operand.base && !operand.index) {
		aim_through_slot(call, module, (uint64_t)operand.displacement);
		return;
	}
	/* Another way may lead to the call, with another pointer. */
	if (slot)
		aim_through_slot(call, module, slot);
	call->import = NULL;
	call->is_pointer = true;
	call->operand = operand;
}

/* Whether the instruction leads on to the next with the same stack pointer. It is `next`. */
static bool is_plain(const struct target *target, uint64_t address, struct instruction *next,
		     struct jump_operand *operand)
{
	const struct decoder *decoder = target->arch->decoder;

	codemap_decode(target, address, NULL, next);
	return (next->flow == FLOW_ON || next->flow == FLOW_PADDING) &&
	       (!decoder->rewind_operand ||
		decoder->rewind_operand(operand, &target->elf,
					elf_bytes_at(&target->elf, address)));
}

static uint64_t find_return_site(const struct target *target, const struct cfg *cfg,
				 uint64_t address)
{
	enum { MOST_SKIPPED = 4 };
	struct instruction next;

	for (unsigned i = 0; i <= MOST_SKIPPED && cfg_byte(cfg, address) == BYTE_STARTS_INSTRUCTION;
	     i++, address += next.length) {
		if (!hazard_of(target, address))
			return address;
		if (!is_plain(target, address, &next, &(struct jump_operand){ 0 }))
			break;
	}
	return 0;
}

static void take_jump(uint64_t address, void *is_joined)
{
	(void)address;
	*(bool *)is_joined = true;
}

/* A call that takes no probe is seen one instruction earlier, unless a jump leads between. */
static void find_lead_in(struct outgoing_calls *calls, struct outgoing_call *call,
			 const struct cfg *cfg)
{
	const struct target *target = calls->module->target;
	struct jump_operand operand = call->operand;
	uint64_t address = call->address - 1;
	struct instruction before;
	bool is_joined = false;

	while (cfg_byte(cfg, address) == BYTE_INSIDE_INSTRUCTION)
		address--;
	if (!target->arch->decoder->rewind_operand ||
	    cfg_byte(cfg, address) != BYTE_STARTS_INSTRUCTION || hazard_of(target, address) ||
	    !is_plain(target, address, &before, &operand))
		return;
	call->site = address;
	call->operand = operand;
	if (!cfg_each_jump_to(cfg, module_map(calls->module), call->address, take_jump,
			      &is_joined) ||
	    is_joined)
		calls->doubt = call->hazard;
}

static void add(struct outgoing_calls *calls, struct outgoing_call *call, const struct cfg *cfg)
{
	const char *name = call->callee ? name_around(calls->module, call->callee) : NULL;

	if ((name && wordlist_has_prefix_of(HELPERS, name)) ||
	    (!call->is_pointer && !call->callee && !call->import))
		return;
	call->hazard = hazard_of(calls->module->target, call->address);
	if (!call->hazard)
		call->site = call->address;
	else if (call->is_pointer || !call->arrival)
		find_lead_in(calls, call, cfg);
	*(struct outgoing_call *)array_add(&calls->items, &calls->count, sizeof(*call)) = *call;
}

static void add_call(struct outgoing_calls *calls, const struct cfg *cfg,
		     const struct cfg_call *found)
{
	struct outgoing_call call = { found->address, found->return_address,
				      .may_return =
					      code_range_has(&cfg->range, found->return_address) };
	bool is_subroutine =
		found->target != cfg->range.start && code_range_has(&cfg->range, found->target);

	if (cfg_byte(cfg, found->address) != BYTE_STARTS_INSTRUCTION ||
	    (is_subroutine && cfg->range.is_measured))
		return;
	call.return_site = find_return_site(calls->module->target, cfg, found->return_address);
	aim(&call, calls->module, found->target, found->slot);
	add(calls, &call, cfg);
}

static void add_tail_call(struct outgoing_calls *calls, const struct cfg *cfg,
			  const struct exit *exit)
{
	const struct target *target = calls->module->target;
	struct outgoing_call call = { .is_tail = true,
				      .is_conditional = exit->is_conditional,
				      .condition = exit->condition,
				      .frame_register = abi_of(&target->elf)->stack_pointer };
	struct instruction jump;

	elf_code_address(&target->elf, exit->offset, &call.address);
	codemap_decode(target, call.address, NULL, &jump);
	aim(&call, calls->module,
	    jump.flow == FLOW_JUMP || jump.flow == FLOW_BRANCH ? jump.target : 0, 0);
	add(calls, &call, cfg);
}

static void take_row(const struct eh_frame *frame, void *context)
{
	struct outgoing_calls *calls = context;
	const struct arch *arch = calls->module->target->arch;
	struct outgoing_call *end = calls->items + calls->count;

	if (frame->rule.base >= arch->register_count)
		return;
	for (struct outgoing_call *call =
		     calls->items +
		     sorted_below(calls->items, calls->count, sizeof(*call), frame->row_start);
	     call < end && call->address < frame->row_end; call++) {
		/* An instruction before the call may be the one that sets up the frame. */
		if (call->is_tail || (call->site && call->site < frame->row_start))
			continue;
		call->frame_register = arch->register_names[frame->rule.base];
		call->frame_offset = (int64_t)frame->rule.offset - arch->entry_frame.offset;
	}
}

static void find_frames(struct outgoing_calls *calls)
{
	const struct target *target = calls->module->target;
	uint32_t size;

	for (size_t i = 0; calls->count && i < calls->range_count; i++)
		codemap_each_row(module_map(calls->module), calls->ranges[i].start,
				 calls->ranges[i].end, take_row, calls);
	for (size_t i = 0; target->go.is_go && i < calls->count; i++) {
		struct outgoing_call *call = &calls->items[i];

		if (call->is_tail ||
		    go_table_frame(&target->go, call->address, &size) != GO_FRAME_PLAIN)
			continue;
		call->frame_register = abi_of(&target->elf)->stack_pointer;
		call->frame_offset = size;
	}
}

static void add_chunk(struct outgoing_calls *calls, const struct function_cfg *fn_cfg,
		      const struct function_cfg *chunk)
{
	const struct cfg *cfg = &chunk->cfg;
	uint64_t entry = gocode_entry(calls->module->target, calls->start);

	*(struct code_range *)array_add(&calls->ranges, &calls->range_count, sizeof(cfg->range)) =
		cfg->range;
	/* A refused return hides no call, but a refused jump does. */
	for (size_t i = 0; chunk->unseen && !calls->doubt && i < cfg->branch_out_count; i++)
		if (cfg->branches_out[i].flow != FLOW_RETURN)
			calls->doubt =
				hazard_of(calls->module->target, cfg->branches_out[i].address);
	if (chunk->unseen && strcmp(chunk->unseen, REFUSED_EXIT) != 0)
		calls->doubt = chunk->unseen;
	for (size_t i = 0; i < cfg->call_count; i++)
		if (cfg->calls[i].address < calls->start || cfg->calls[i].address >= entry)
			add_call(calls, cfg, &cfg->calls[i]);
	for (size_t i = 0; i < chunk->exit_count; i++) {
		const struct exit *exit = &chunk->exits[i];

		if ((exit->kind == EXIT_JUMP || exit->kind == EXIT_LOST) &&
		    !function_cfg_loops_at(fn_cfg, chunk, exit))
			add_tail_call(calls, cfg, exit);
	}
}

void outgoing_find(struct outgoing_calls *calls, struct module *first, struct module *module,
		   uint64_t start)
{
	struct exits exits = { .modules = first, .keeps_cfgs = true };
	const struct function_cfg *fn_cfg = exits_add(&exits, module->target, start);

	exits_explore(&exits);
	*calls = (struct outgoing_calls){ module, start, .name = fn_cfg->cfg.range.name };
	for (size_t i = 0; i < fn_cfg->chunk_count; i++)
		add_chunk(calls, fn_cfg, fn_cfg->chunks[i]);
	sorted_make(calls->items, calls->count, sizeof(*calls->items));
	find_frames(calls);
	exits.modules = NULL;
	exits_free(&exits);
}

void outgoing_free(struct outgoing_calls *calls)
{
	free(calls->ranges);
	free(calls->items);
}

bool outgoing_has_code(const struct outgoing_calls *calls, uint64_t address)
{
	for (size_t i = 0; i < calls->range_count; i++)
		if (code_range_has(&calls->ranges[i], address))
			return true;
	return false;
}
