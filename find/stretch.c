#include "find/stretch.h"

#include "find/codemap.h"
#include "find/gocode.h"
#include "find/hazards.h"
#include "kernel/kernel_version.h"

/* Few enough that they take no time which a run could measure. */
enum { MAX_INSTRUCTIONS = 32 };

/* Keeps the sums of offsets from overflowing. */
enum { MAX_FRAME_SIZE = 1 << 20 };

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

static void begin(struct stretch *stretch, uint64_t start)
{
	*stretch = (struct stretch){ .start = start };
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		stretch->holders[i] = (uint8_t)i;
}

/* `origins` has, for each register, the one whose first value it holds. */
static void apply_store(struct stretch *stretch, const uint8_t *origins,
			const struct plain_effect *effect, int32_t word_size)
{
	int32_t start = effect->store_offset - stretch->frame_size,
		end = start + effect->store_size;

	stretch->has_stored = true;
	stretch->changes_memory |= end > 0;
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		if (stretch->slots[i] < end && stretch->slots[i] + word_size > start)
			stretch->slots[i] = 0;
	/* A signal's handler may overwrite what lies below the stack pointer. */
	if (effect->store_offset < -effect->lowering)
		return;
	for (int32_t i = 0; i < 2; i++)
		if (effect->stored[i] != EFFECT_NO_REGISTER &&
		    origins[effect->stored[i]] != EFFECT_NO_REGISTER)
			stretch->slots[origins[effect->stored[i]]] = start + i * word_size;
}

/* False if the stretch cannot go past this effect. */
static bool apply(struct stretch *stretch, uint8_t *origins, const struct plain_effect *effect,
		  int32_t word_size)
{
	uint8_t copied =
		effect->source == EFFECT_NO_REGISTER ? EFFECT_NO_REGISTER : origins[effect->source];

	if (effect->lowering < -stretch->frame_size ||
	    effect->lowering > MAX_FRAME_SIZE - stretch->frame_size ||
	    effect->store_offset < -MAX_FRAME_SIZE || effect->store_offset > MAX_FRAME_SIZE)
		return false;
	if (effect->store_size)
		apply_store(stretch, origins, effect, word_size);
	stretch->frame_size += effect->lowering;
	for (unsigned i = 0; i < REGISTER_COUNT; i++) {
		if (effect->written >> i & 1)
			origins[i] = copied;
		if (stretch->slots[i] < -stretch->frame_size)
			stretch->slots[i] = 0;
	}
	return true;
}

static void find_holders(struct stretch *stretch, const uint8_t *origins)
{
	memset(stretch->holders, EFFECT_NO_REGISTER, sizeof(stretch->holders));
	for (uint8_t i = 0; i < REGISTER_COUNT; i++)
		if (origins[i] != EFFECT_NO_REGISTER && stretch->holders[origins[i]] != origins[i])
			stretch->holders[origins[i]] = i;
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

/*
 * All probes on an instruction must agree on its semaphore, so another tool's marker must stay
 * free. And Go may run the start of a sequence twice.
 */
static bool takes_probe(const struct target *target, uint64_t offset)
{
	const struct elf *elf = &target->elf;
	struct elf_section notes;

	if (marker_may_be_at(elf, offset) && elf_section_named(elf, ".note.stapsdt", &notes))
		return false;
	if (target->go.is_go && target->arch->go_restartable &&
	    target->arch->go_restartable(arch_code_at(elf, offset)))
		return false;
	return stretch_is_emulated(target, offset) && !hazard_at(target, offset);
}

bool stretch_find(struct stretch *stretch, const struct target *target, uint64_t start)
{
	const struct elf *elf = &target->elf;
	uint8_t origins[REGISTER_COUNT];
	uint64_t offset;

	if (!target->arch->effect_of || !elf_code_offset(elf, start, &offset) ||
	    stretch_is_emulated(target, offset))
		return false;
	begin(stretch, start);
	memcpy(origins, stretch->holders, sizeof(origins));
	origins[target->arch->entry_frame.base] = EFFECT_NO_REGISTER;
	for (unsigned count = 0; count <= MAX_INSTRUCTIONS; count++) {
		struct instruction next;
		struct plain_effect effect;
		uint64_t at = offset + (uint32_t)stretch->length;
		bool is_plain = target->arch->effect_of(&effect, elf, arch_code_at(elf, at));

		codemap_decode(target, start + (uint32_t)stretch->length, NULL, &next);
		if (next.flow == FLOW_INVALID)
			return false;
		if (count && takes_probe(target, at)) {
			stretch->ends_prologue =
				is_plain && effect.lowering && !stretch->frame_size;
			find_holders(stretch, origins);
			return true;
		}
		if (!is_plain ||
		    (effect.reads_constant_address && !is_loaded(elf, next.reference)) ||
		    !apply(stretch, origins, &effect, (int32_t)target->arch->abi.word_size))
			return false;
		stretch->length += next.length;
	}
	return false;
}

bool stretch_find_go_check(struct stretch *stretch, const struct target *target, uint64_t function)
{
	uint64_t entry = gocode_past_check(target, function), offset;
	struct instruction branch;

	if (entry == function || !elf_code_offset(&target->elf, entry, &offset) ||
	    stretch_is_emulated(target, offset))
		return false;
	for (uint64_t address = function; address < entry; address += branch.length)
		codemap_decode(target, address, NULL, &branch);
	begin(stretch, entry);
	stretch->length = -branch.length;
	stretch->flags = branch.condition.register_name;
	return *stretch->flags && branch.condition.test == target->arch->go_check.test &&
	       takes_probe(target, offset - branch.length);
}

bool stretch_find_at_marker(struct stretch *stretch, const struct target *target, uint64_t start)
{
	const struct elf *elf = &target->elf;
	struct instruction marker;
	uint64_t offset;

	if (!target->arch->emulation_at || !kernel_replaces_marker_nops())
		return false;
	codemap_decode(target, start, NULL, &marker);
	begin(stretch, start);
	stretch->length = marker.length;
	return marker.flow == FLOW_PADDING &&
	       elf_code_offset(elf, start + marker.length, &offset) &&
	       target->arch->emulation_at(elf, arch_code_at(elf, offset)) == REPLACED_BY_CALL &&
	       !fips_hazard(&target->fips, offset);
}
