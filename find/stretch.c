#include "find/stretch.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/hazards.h"
#include "kernel/kernel_version.h"

/* Few enough that they take no time which a run could measure. */
enum { MAX_INSTRUCTIONS = 32 };

/* On the stack, for one instruction. This keeps the sums from overflowing. */
enum { MAX_DISTANCE = 1 << 20 };

bool stretch_is_emulated(const struct target *target, uint64_t offset)
{
	const struct arch *arch = target->arch;
	enum emulation emulation =
		arch->emulation_at
			? arch->emulation_at(&target->elf, arch_code_at(&target->elf, offset))
			: STEPPED;

	return emulation == EMULATED ||
	       (emulation == EMULATED_AS_NOP && !kernel_is_before(arch->nop_release)) ||
	       (emulation == REPLACED_BY_CALL && kernel_replaces_marker_nops());
}

/* A way through a stretch from its start. Its frame counts from there. */
struct stretch_walk {
	struct stretch *stretch;
	const struct target *target;
	uint8_t origins[REGISTER_COUNT]; /* for each register, the one whose first value it holds */
};

static struct stretch_walk begin(struct stretch *stretch, const struct target *target,
				 uint64_t start)
{
	struct stretch_walk walk = { .stretch = stretch, .target = target };

	*stretch = (struct stretch){ .start = start, .end = start };
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		walk.origins[i] = (uint8_t)i;
	walk.origins[target->arch->entry_frame.base] = EFFECT_NO_REGISTER;
	return walk;
}

static void apply(struct stretch_walk *walk, const struct plain_effect *effect)
{
	uint8_t source = effect->source;
	uint8_t copied = source == EFFECT_NO_REGISTER ? source : walk->origins[source];

	walk->stretch->frame_size += effect->lowering;
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		if (effect->written >> i & 1)
			walk->origins[i] = copied;
}

/* .bss is there too, though the file has no bytes for it. */
static bool is_loaded(const struct elf *elf, uint64_t address)
{
	struct elf_segment segment;

	for (uint32_t i = 0; address && elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_LOAD && segment.flags & PF_R &&
		    address - segment.address < segment.memory_size)
			return true;
	return false;
}

/* Gives the instruction's length, or 0 unless it is plain. */
static unsigned read_plain(struct plain_effect *effect, const struct target *target,
			   uint64_t address)
{
	const struct elf *elf = &target->elf;
	struct instruction instruction;
	uint64_t offset;

	codemap_decode(target, address, NULL, &instruction);
	if (instruction.flow == FLOW_INVALID || !elf_code_offset(elf, address, &offset) ||
	    !target->arch->effect_of(effect, elf, arch_code_at(elf, offset)) ||
	    (effect->reads_constant_address && !is_loaded(elf, instruction.reference)) ||
	    llabs(effect->lowering) > MAX_DISTANCE)
		return 0;
	return instruction.length;
}

/* A stack may end anywhere below the stack pointer at a stretch's start; but see walk_to(). */
static bool has_stack_for(const struct stretch_walk *walk, const struct plain_effect *effect)
{
	const struct stretch *stretch = walk->stretch;

	if (effect->pushes)
		return stretch->is_backward && stretch->end == stretch->start &&
		       walk->target->arch->has_room_for_push;
	return !effect->reads_stack ||
	       effect->stack_offset >= stretch->frame_size - (stretch->pushes ? 8 : 0);
}

/* Takes in the instruction at the stretch's end, if that is plain. */
static bool step(struct stretch_walk *walk)
{
	struct plain_effect effect;
	unsigned length = read_plain(&effect, walk->target, walk->stretch->end);

	if (!length || !has_stack_for(walk, &effect))
		return false;
	apply(walk, &effect);
	walk->stretch->pushes |= effect.pushes;
	walk->stretch->end += length;
	return true;
}

static void finish_forward(const struct stretch_walk *walk)
{
	uint8_t *holders = walk->stretch->holders;

	memset(holders, EFFECT_NO_REGISTER, REGISTER_COUNT);
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		if (walk->origins[i] != EFFECT_NO_REGISTER &&
		    holders[walk->origins[i]] != walk->origins[i])
			holders[walk->origins[i]] = (uint8_t)i;
}

static void finish_backward(const struct stretch_walk *walk)
{
	struct stretch *stretch = walk->stretch;

	stretch->frame_size = -stretch->frame_size;
	memcpy(stretch->holders, walk->origins, REGISTER_COUNT);
}

static bool is_stepped(const struct target *target, uint64_t address)
{
	uint64_t offset;

	return target->arch->effect_of && elf_code_offset(&target->elf, address, &offset) &&
	       !stretch_is_emulated(target, offset);
}

/*
 * All probes on an instruction must agree on its semaphore, so another tool's marker must stay
 * free. And Go may run the start of a sequence twice.
 */
static bool takes_cheap_probe(const struct target *target, uint64_t address)
{
	const struct elf *elf = &target->elf;
	struct elf_section notes;
	uint64_t offset;

	if (!elf_code_offset(elf, address, &offset) || !stretch_is_emulated(target, offset) ||
	    (marker_may_be_at(elf, offset) && elf_section_named(elf, ".note.stapsdt", &notes)))
		return false;
	if (target->go.is_go && target->arch->go_restartable &&
	    target->arch->go_restartable(arch_code_at(elf, offset)))
		return false;
	return !hazard_at(target, offset);
}

bool stretch_from_entry(struct stretch *stretch, const struct target *target, uint64_t entry)
{
	if (!is_stepped(target, entry))
		return false;

	struct stretch_walk walk = begin(stretch, target, entry);

	for (unsigned count = 0; count < MAX_INSTRUCTIONS; count++) {
		if (!step(&walk) || stretch->frame_size < 0)
			return false;
		if (!takes_cheap_probe(target, stretch->end))
			continue;
		finish_forward(&walk);
		return true;
	}
	return false;
}

bool stretch_from_marker(struct stretch *stretch, const struct target *target, uint64_t marker)
{
	const struct elf *elf = &target->elf;
	uint64_t offset;

	if (!target->arch->effect_of || !kernel_replaces_marker_nops())
		return false;

	struct stretch_walk walk = begin(stretch, target, marker);

	if (!step(&walk) || !elf_code_offset(elf, stretch->end, &offset))
		return false;
	finish_forward(&walk);
	return target->arch->emulation_at(elf, arch_code_at(elf, offset)) == REPLACED_BY_CALL &&
	       !fips_hazard(&target->fips, offset);
}

/* `first` is the instruction at `start`: a plain one, or a branch. */
static bool walk_to(struct stretch *stretch, const struct target *target, uint64_t start,
		    const struct instruction *first, uint64_t place)
{
	struct stretch_walk walk = begin(stretch, target, start);

	stretch->is_backward = true;
	if (first->flow == FLOW_BRANCH) {
		stretch->condition = first->condition;
		stretch->end += first->length;
	}
	while (stretch->end < place)
		if (!step(&walk))
			return false;
	finish_backward(&walk);
	/* Only a push that the stretch undoes, and no more, lies right below the return address. */
	return stretch->end == place && !(stretch->pushes && stretch->frame_size) &&
	       (first->flow != FLOW_BRANCH || *first->condition.register_name);
}

bool stretch_to_go_entry(struct stretch *stretch, const struct target *target, uint64_t function)
{
	uint64_t entry = gocode_past_check(target, function), address = function;
	struct instruction branch;

	if (entry == function || !is_stepped(target, entry))
		return false;
	for (codemap_decode(target, address, NULL, &branch); address + branch.length < entry;
	     codemap_decode(target, address, NULL, &branch))
		address += branch.length;
	return branch.condition.test == target->arch->go_check.test &&
	       takes_cheap_probe(target, address) &&
	       walk_to(stretch, target, address, &branch, entry);
}

/* A call that ends a function never returns. So it is with the stack protector's. */
static bool is_dead_end(const struct target *target, const struct cfg *cfg, uint64_t address)
{
	struct instruction call;

	codemap_decode(target, address, NULL, &call);
	return call.flow == FLOW_CALL && address + call.length == cfg->range.end;
}

bool stretch_to_return(struct stretch *stretch, const struct target *target, const struct cfg *cfg,
		       uint64_t address)
{
	uint64_t start = address;
	struct plain_effect effect;
	struct instruction first;

	/* A switch of its function may lead anywhere into a fragment. */
	if (!is_stepped(target, address) || cfg->range.is_fragment)
		return false;
	for (unsigned count = 0; count < MAX_INSTRUCTIONS; count++) {
		do
			start--;
		while (cfg_byte(cfg, start) == BYTE_INSIDE_INSTRUCTION);
		if (cfg_byte(cfg, start) == BYTE_UNKNOWN)
			return false;
		if (takes_cheap_probe(target, start)) {
			codemap_decode(target, start, NULL, &first);
			return (first.flow != FLOW_BRANCH ||
				is_dead_end(target, cfg, first.target)) &&
			       walk_to(stretch, target, start, &first, address);
		}
		if (!read_plain(&effect, target, start))
			return false;
	}
	return false;
}
