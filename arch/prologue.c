#include "arch/prologue.h"

enum { ACCESSES_PER_STEP = 8, PROLOGUE_MAX_BYTES = 1024 };

void prologue_follow(struct prologue *prologue, const struct elf *elf, uint64_t address)
{
	const struct arch *arch = arch_of(elf);
	unsigned length;

	*prologue = (struct prologue){ address, .sp = arch->unwind.numbers[UNWIND_SP],
				       .fp = arch->unwind.numbers[UNWIND_FP] };
	if (!arch->follow_move)
		prologue->sp = prologue->fp = DATUM_UNKNOWN;
	prologue->frame = prologue->sp;
	while (arch->follow_move && prologue->count < PROLOGUE_MAX_ACCESSES - ACCESSES_PER_STEP &&
	       prologue->address - address < PROLOGUE_MAX_BYTES &&
	       (length = arch->follow_move(prologue, elf_bytes_at(elf, prologue->address))))
		prologue->address += length;
}

/* Finds the nearest access to the slot from `index` on. `step` is 1, or -1, which skips reads. */
static int64_t search(struct prologue *prologue, int64_t slot, int size, unsigned index, int step)
{
	for (; index < prologue->count; index += (unsigned)step) {
		const struct slot_access *access = &prologue->accesses[index];
		int64_t distance = slot - access->slot, skipped = distance >> 8;

		if ((uint8_t)distance || skipped >= access->size || skipped <= -size ||
		    (step < 0 && access->value == DATUM_READ))
			continue;
		prologue->accessed_at = access->address;
		if ((uint8_t)access->value >= DATUM_FLOAT)
			return access->value;
		return skipped < 0 || skipped + size > access->size ? DATUM_UNKNOWN
								    : access->value + distance;
	}
	return DATUM_UNSEEN;
}

int64_t prologue_first(struct prologue *prologue, int64_t slot, int size)
{
	return (uint8_t)slot == DATUM_UNKNOWN ? DATUM_UNKNOWN : search(prologue, slot, size, 0, 1);
}

void prologue_put(struct prologue *prologue, int64_t slot, int size, int64_t value)
{
	unsigned number = (uint8_t)slot ^ IN_REGISTER;

	prologue->accesses[prologue->count++] =
		(struct slot_access){ slot, value, prologue->address, size };
	if (number == prologue->sp && (!prologue->has_begun || value == DATUM_ALIGNED))
		prologue->frame = value;
	else if (number < PROLOGUE_REGISTERS && number != prologue->fp)
		prologue->has_begun = true;
}

int64_t prologue_get(struct prologue *prologue, int64_t slot, int size)
{
	int64_t value = search(prologue, slot, size, prologue->count - 1, -1);

	if (slot & IN_REGISTER)
		return value == DATUM_UNSEEN ? slot - IN_REGISTER : value;
	prologue_put(prologue, slot, size, DATUM_READ);
	if (value != DATUM_UNSEEN && (uint8_t)slot != DATUM_UNKNOWN)
		return value;
	return (uint8_t)slot == prologue->sp ? slot - prologue->sp + DATUM_STACK : DATUM_UNKNOWN;
}

int64_t prologue_sum(struct prologue *prologue, int64_t register_slot, int64_t offset)
{
	int64_t value = prologue_get(prologue, register_slot, 1);
	unsigned source = (uint8_t)value;

	return source == prologue->sp || source == prologue->fp || source == DATUM_ALIGNED
		       ? value + offset * BYTE
		       : DATUM_UNKNOWN;
}

uint64_t prologue_past_padding(const struct elf *elf, uint64_t address)
{
	enum { MAX_PADDING = 16 };
	const struct decoder *decoder = arch_of(elf)->decoder;
	struct regstate regstate = { 0 };

	for (unsigned count = 0; decoder && count < MAX_PADDING; count++) {
		struct span code = elf_bytes_at(elf, address);
		uint32_t word = span_u32(code, 0);
		struct instruction next;

		decoder->decode(&next, elf, code, address, &regstate);
		if (next.flow != FLOW_PADDING &&
		    (elf->machine == EM_AARCH64 ? (word | 0xc0) != 0xd50324df
						: (word | 1 << 24) != 0xfb1e0ff3))
			break;
		address += next.length;
	}
	return address;
}
