#include "arch/prologue.h"

enum { SP_OR_ZERO = 31, FIRST_PRESERVED = 19 };

/* ldr, str, ldp and stp with a constant offset. */
static unsigned follow_transfer(struct prologue *prologue, uint32_t word)
{
	bool is_pair = !(word >> 28 & 1), is_float = word >> 26 & 1, is_load = word >> 22 & 1;
	unsigned scale = word >> 30, indexing = word >> 10; /* 1: afterwards, 3: before */
	int64_t base = IN_REGISTER + (word >> 5 & 31);
	int32_t offset = (int32_t)(word << 11) >> 23;

	if (is_pair) {
		scale = 2 + (scale >> !is_float);
		offset = ((int32_t)(word << 10) >> 25) * (1 << scale);
		indexing = word >> 23;
	} else {
		if (word >> 23 & 1) { /* 16 bytes, or a load that extends the sign */
			scale += 4U * is_float;
			is_load |= !is_float;
		}
		if (word >> 24 & 1) {
			offset = (int32_t)((word >> 10 & 0xfff) << scale);
			indexing = 0;
		} else if (word >> 21 & 1) {
			return 0;
		}
	}

	int size = 1 << scale;
	int64_t slot = prologue_sum(prologue, base, indexing % 4 == 1 ? 0 : offset);

	if (indexing & 1)
		prologue_put(prologue, base, 8, prologue_sum(prologue, base, offset));
	for (unsigned i = 0; i <= is_pair; i++, word >>= 10, slot += (int64_t)size * BYTE) {
		int64_t own = IN_REGISTER + (word & 31),
			value = is_float ? DATUM_FLOAT : DATUM_UNKNOWN;

		/* What is saved for the caller, or zero, is no parameter. */
		if (!is_float && (is_load || (word & 31) < FIRST_PRESERVED))
			value = prologue_get(prologue, is_load ? slot : own, size);
		if (!is_float || !is_load)
			prologue_put(prologue, is_load ? own : slot, size, value);
	}
	return 4;
}

unsigned arm64_follow_move(struct prologue *prologue, struct span code)
{
	code.big_endian = false;

	uint32_t word = span_u32(code, 0);
	int64_t from = IN_REGISTER + (word >> 5 & 31), value = DATUM_UNKNOWN;
	int size = word >> 31 ? 8 : 4;

	if ((word & 0xfffff01f) == 0xd503201f) /* hints */
		return 4;
	if ((word & 0x2a000000) == 0x28000000)
		return follow_transfer(prologue, word);
	if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant */
		int32_t constant = (int32_t)((word >> 10 & 0xfff) << (word >> 22 & 1) * 12);

		value = prologue_sum(prologue, from, word >> 30 & 1 ? -constant : constant);
	} else if ((word & 0xff80001f) == 0x9200001f) { /* and, to sp */
		value = DATUM_ALIGNED;
	} else if (((word & 0x1c000000) != 0x10000000 && (word & 0x0e000000) != 0x0a000000) ||
		   (word & 31) == SP_OR_ZERO) { /* no arithmetic, or a comparison */
		return 0;
	} else if ((word & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
		value = prologue_get(prologue, IN_REGISTER + (word >> 16 & 31), size);
	} else if (word >> 10 == 0x12000000 >> 10 ||
		   word >> 21 == 0x0a000000 >> 21) { /* and, of a bool */
		value = prologue_get(prologue, from, size = 1);
	}
	prologue_put(prologue, IN_REGISTER + (word & 31), size, value);
	return 4;
}
