/* libFuzzer target for the decoders. The first byte picks the machine, and the rest is code. */
#include <stdlib.h>

#include "arch/arch.h"
#include "arch/effect.h"

enum { ADDRESS = 0x10000, MAX_LENGTH = 15 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool are_equal(const struct instruction *a, const struct instruction *b)
{
	return a->flow == b->flow && a->length == b->length && a->target == b->target &&
	       a->reference == b->reference && a->accesses_reference == b->accesses_reference &&
	       a->is_odd == b->is_odd && a->loads_stack_pointer == b->loads_stack_pointer &&
	       a->skippable == b->skippable && a->condition.test == b->condition.test &&
	       strcmp(a->condition.register_name, b->condition.register_name) == 0;
}

static void note_jump(uint64_t address, uint64_t target, void *is_found)
{
	(void)address;
	(void)target;
	*(bool *)is_found = true;
}

/* A direct jump must be among the possible ones, and a plain instruction must lead on. */
static void check_ways(const struct elf *elf, struct span code, uint64_t address,
		       const struct instruction *whole)
{
	const struct arch *arch = arch_of(elf);
	struct plain_effect effect;
	bool is_direct = whole->flow >= FLOW_CALL && whole->flow <= FLOW_JUMP, is_found = false;

	arch->decoder->each_possible_jump(code, address,
					  (struct address_range){ whole->target, whole->target },
					  note_jump, &is_found);
	if (is_direct && whole->target && whole->target < INT32_MAX && !is_found)
		abort();
	if (arch->effect_of(&effect, elf, code) &&
	    (whole->flow > FLOW_PADDING || whole->is_system_call))
		abort();
}

/* Decodes at every byte, since a jump may lead to any. */
static void check(const struct elf *elf, struct span code)
{
	const struct decoder *decoder = arch_of(elf)->decoder;
	bool may_jump_to_start = decoder->may_jump_to_start(code);
	struct regstate regstate = { 0 };

	for (uint64_t at = 0; at <= code.size; at++) {
		struct regstate before = regstate;
		struct instruction whole, part;

		decoder->decode(&whole, elf, span_from(code, at), ADDRESS + at, &regstate);
		if (!whole.length || whole.length > MAX_LENGTH || whole.skippable >= whole.length)
			abort();
		if (whole.flow == FLOW_INVALID)
			continue;
		decoder->decode(&part, elf, span_slice(code, at, whole.length), ADDRESS + at,
				&before);
		if (!are_equal(&whole, &part) || memcmp(&before, &regstate, sizeof(regstate)) != 0)
			abort();
		decoder->decode(&part, elf, span_slice(code, at, whole.length - 1U), ADDRESS + at,
				&before);
		if (part.flow != FLOW_INVALID)
			abort();
		if ((whole.flow == FLOW_JUMP || whole.flow == FLOW_BRANCH) &&
		    whole.target == ADDRESS && !may_jump_to_start)
			abort();
		check_ways(elf, span_slice(code, at, whole.length), ADDRESS + at, &whole);
		if (whole.condition.register_name[0])
			decoder->is_taken(whole.condition.test, span_u64(code, 0));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct machine {
		uint16_t number, word_size;
	} machines[] = { { EM_X86_64, 8 }, { EM_X86_64, 4 }, { EM_386, 4 }, { EM_AARCH64, 8 } };
	struct machine machine = machines[size ? data[0] % 4 : 0];

	if (size)
		check(&(struct elf){ .machine = machine.number, .word_size = machine.word_size },
		      (struct span){ .bytes = data + 1, .size = size - 1 });
	return 0;
}
