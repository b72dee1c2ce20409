#include "arch/prologue.h"

void prologue_start(struct prologue *prologue, const struct elf *elf, uint64_t address)
{
	const uint8_t *numbers = arch_of(elf)->walk.numbers;

	*prologue = (struct prologue){
		.elf = elf, .address = address, .sp = numbers[WALK_SP], .fp = numbers[WALK_FP]
	};
	for (unsigned i = 0; i < PROLOGUE_REGISTERS; i++)
		prologue->first[i] = prologue->now[i] = (struct datum){ 0, (uint8_t)i, 8 };
}

void prologue_follow(struct prologue *prologue, uint64_t end)
{
	const struct arch *arch = arch_of(prologue->elf);

	while (arch->follow_move && prologue->address != end &&
	       prologue->steps++ < PROLOGUE_MAX_STEPS) {
		struct span code = elf_bytes_at(prologue->elf, prologue->address);
		unsigned length = arch->follow_move(prologue, &code);

		if (!length)
			break;
		prologue->address += length;
	}
}

void prologue_set(struct prologue *prologue, unsigned number, struct datum value, unsigned size)
{
	if (value.size > size)
		value.size = (uint8_t)size;
	prologue->now[number] = value;
	if (number == prologue->sp ? !prologue->has_begun : !(prologue->written >> number & 1))
		prologue->first[number] = value;
	prologue->written |= 1U << number;
	prologue->has_begun |= number != prologue->sp && number != prologue->fp;
}

struct datum prologue_sum(const struct prologue *prologue, unsigned number, int32_t offset)
{
	struct datum sum = prologue->now[number];

	sum.offset = (int32_t)((uint32_t)sum.offset + (uint32_t)offset);
	return sum.source == prologue->sp || sum.source == prologue->fp ||
			       sum.source == DATUM_ALIGNED
		       ? sum
		       : UNKNOWN_DATUM;
}

struct datum prologue_slot(const struct prologue *prologue, struct datum address, unsigned from)
{
	for (unsigned i = 0; i < prologue->access_count; i++) {
		const struct slot_access *access = &prologue->accesses[i];
		int64_t skipped = (int64_t)address.offset - access->address.offset;
		struct datum value = access->value;

		if (address.source != access->address.source || address.source == DATUM_UNKNOWN ||
		    skipped >= access->address.size || skipped <= -address.size)
			continue;
		if (i < from)
			break;
		if (value.source >= DATUM_FLOAT)
			return value;
		if (skipped < 0 || skipped + address.size > value.size ||
		    value.source == prologue->sp)
			return UNKNOWN_DATUM;
		value.offset = (int32_t)(value.offset + skipped);
		value.size = address.size;
		return value;
	}
	return (struct datum){ .source = DATUM_UNSEEN };
}

void prologue_store(struct prologue *prologue, struct datum address, unsigned size,
		    struct datum value)
{
	address.size = (uint8_t)size;
	if (value.size > size)
		value.size = (uint8_t)size;
	prologue->accesses[prologue->access_count++] = (struct slot_access){ address, value };
}

/* Slots are not written twice before the parameters are in place, so the first value will do. */
struct datum prologue_load(struct prologue *prologue, struct datum address, unsigned size)
{
	struct datum value;

	address.size = (uint8_t)size;
	value = prologue_slot(prologue, address, 0);
	prologue_store(prologue, address, size, (struct datum){ .source = DATUM_READ });
	if (value.source < DATUM_UNSEEN)
		return value;
	address.source = address.source == prologue->sp ? DATUM_STACK : DATUM_UNKNOWN;
	return address;
}
