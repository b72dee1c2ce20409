#include "arch/prologue.h"

enum { SP_OR_ZERO = 31, FIRST_PRESERVED = 19 };

static int32_t signed_field(uint32_t word, unsigned low, unsigned width)
{
	return (int32_t)(word << (32 - low - width)) >> (32 - width);
}

/* ldr, str, ldp and stp with a constant offset. */
static bool follow_transfer(struct prologue *prologue, uint32_t word)
{
	bool is_pair = !(word >> 28 & 1), is_float = word >> 26 & 1, is_load = word >> 22 & 1;
	unsigned base = word >> 5 & 31, scale = word >> 30;
	unsigned indexing = word >> (is_pair ? 23 : 10) & 3; /* 1: afterwards, 3: before */
	int32_t offset = signed_field(word, 12, 9);

	if (is_pair) {
		scale = 2 + (is_float ? scale : scale >> 1);
		offset = signed_field(word, 15, 7) * (1 << scale);
	} else {
		if (word >> 23 & 1) { /* 16 bytes, or a load that extends the sign */
			scale += is_float ? 4 : 0;
			is_load |= !is_float;
		}
		if (word >> 24 & 1) {
			offset = (int32_t)((word >> 10 & 0xfff) << scale);
			indexing = 0;
		} else if (word >> 21 & 1) {
			return false;
		}
	}

	unsigned size = 1U << scale;
	struct datum address = prologue_sum(prologue, base, indexing == 1 ? 0 : offset);

	if (indexing & 1)
		prologue_set(prologue, base, prologue_sum(prologue, base, offset), 8);
	for (unsigned i = 0; i <= is_pair;
	     i++, address.offset = (int32_t)((uint32_t)address.offset + size)) {
		unsigned number = word >> 10 * i & 31;

		if (is_float && !is_load)
			prologue_store(prologue, address, size,
				       (struct datum){ .source = DATUM_FLOAT });
		else if (is_float || number == SP_OR_ZERO)
			continue;
		else if (is_load)
			prologue_set(prologue, number, prologue_load(prologue, address, size),
				     size);
		else if (prologue->now[number].source < FIRST_PRESERVED ||
			 prologue->now[number].source >= SP_OR_ZERO)
			prologue_store(prologue, address, size, prologue->now[number]);
	}
	return true;
}

unsigned arm64_follow_move(struct prologue *prologue, const struct span *code)
{
	uint32_t word = span_u32(*code, 0);

	if (code->big_endian) /* instructions never are */
		word = __builtin_bswap32(word);

	unsigned to = word & 31, from = word >> 5 & 31, size = word >> 31 ? 8 : 4;
	struct datum value = UNKNOWN_DATUM;

	if ((word & 0xfffff01f) == 0xd503201f) /* hints */
		return 4;
	if ((word & 0x2a000000) == 0x28000000)
		return follow_transfer(prologue, word) ? 4 : 0;
	if ((word & 0xbf800000) == 0x91000000) { /* add, sub of a constant */
		int32_t constant = (int32_t)((word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0));

		value = prologue_sum(prologue, from, word >> 30 & 1 ? -constant : constant);
	} else if ((word & 0xff80001f) == 0x9200001f) { /* and, to sp */
		value = (struct datum){ 0, DATUM_ALIGNED, 8 };
	} else if (((word & 0x1c000000) != 0x10000000 && (word & 0x0e000000) != 0x0a000000) ||
		   to == SP_OR_ZERO) { /* no arithmetic, or a comparison */
		return 0;
	} else if ((word & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
		value = (word >> 16 & 31) == SP_OR_ZERO ? value : prologue->now[word >> 16 & 31];
	} else if ((word & 0xfffffc00) == 0x12000000) { /* and with 1, as for a bool */
		value = prologue->now[from];
		size = 1;
	}
	prologue_set(prologue, to, value, size);
	return 4;
}
