#include "arch/prologue.h"

enum { ACCESSES_PER_STEP = 8, PROLOGUE_MAX_BYTES = 1024 };

void prologue_follow(struct prologue *prologue, const struct elf *elf, uint64_t address,
		     uint64_t end)
{
	const struct arch *arch = arch_of(elf);
	unsigned length;

	*prologue = (struct prologue){ address, .end = end, .sp = arch->unwind.numbers[UNWIND_SP],
				       .fp = arch->unwind.numbers[UNWIND_FP],
				       .base = arch->unwind.numbers[UNWIND_BASE] };
	if (!arch->follow_move)
		prologue->sp = prologue->fp = prologue->base = DATUM_UNKNOWN;
	prologue->frame = prologue->sp;
	while (arch->follow_move && prologue->count < PROLOGUE_MAX_ACCESSES - ACCESSES_PER_STEP &&
	       prologue->address - address < PROLOGUE_MAX_BYTES &&
	       (!prologue->plain_end || prologue->address < end) &&
	       (length = arch->follow_move(prologue, elf_bytes_at(elf, prologue->address))))
		prologue->address += length;
	if (!prologue->plain_end)
		prologue->plain_end = prologue->address;
}

static bool is_stack_address(const struct prologue *prologue, int64_t value)
{
	unsigned source = (uint8_t)value;

	return source == prologue->sp || source == prologue->fp || source == DATUM_ALIGNED;
}

static bool is_changed_by(const struct slot_access *call, int64_t slot)
{
	unsigned number = (uint8_t)slot ^ IN_REGISTER;

	return number < PROLOGUE_REGISTERS && call->value >> number & 1;
}

/* Finds the nearest access to the slot from `index` on. `step` is 1, or -1, which skips reads. */
static int64_t search(struct prologue *prologue, int64_t slot, int size, unsigned index, int step)
{
	for (; index < prologue->count; index += (unsigned)step) {
		const struct slot_access *access = &prologue->accesses[index];
		int64_t distance = slot - access->slot, skipped = distance >> 8;

		if (access->slot == DATUM_CALL && step < 0 && is_changed_by(access, slot))
			return DATUM_UNKNOWN;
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

	/* A function that only stores its parameters goes straight on to its epilogue. */
	bool shrinks = number == prologue->sp && is_stack_address(prologue, value) &&
		       value > prologue->frame && (uint8_t)value == (uint8_t)prologue->frame;

	if (!shrinks && number == prologue->sp && (!prologue->has_begun || value == DATUM_ALIGNED))
		prologue->frame = value;
	else if (shrinks || (number < PROLOGUE_REGISTERS && number != prologue->fp))
		prologue->has_begun = true;
	if (number != prologue->sp && number != prologue->fp && number != prologue->base &&
	    is_stack_address(prologue, value) && (value < 0 || (uint8_t)value == DATUM_ALIGNED))
		prologue->has_escaped = true;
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

	return is_stack_address(prologue, value) ? value + offset * BYTE : DATUM_UNKNOWN;
}

bool prologue_call(struct prologue *prologue, uint32_t changed)
{
	if (prologue->has_escaped || prologue->address >= prologue->end)
		return false;
	if (!prologue->plain_end)
		prologue->plain_end = prologue->address;
	/* Only __fentry__ is called before the frame is built. */
	prologue->has_begun |= prologue->frame != prologue->sp;
	prologue->accesses[prologue->count++] =
		(struct slot_access){ DATUM_CALL, changed, prologue->address, 0 };
	return true;
}

void prologue_probe_stack(struct prologue *prologue, int64_t bottom)
{
	/* The register that held the bottom was only part of building the frame. */
	prologue->has_begun = prologue->has_escaped = false;
	prologue_put(prologue, IN_REGISTER + prologue->sp, 8,
		     is_stack_address(prologue, bottom) ? bottom : DATUM_UNKNOWN);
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
