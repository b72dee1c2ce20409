/* The effect of one arm64 instruction on the state of prologue.h. */
#include "arch/arm64.h"
#include "arch/prologue.h"

enum { FIRST_PRESERVED = 19 };

enum { SP = 31, CHANGED_BY_CALL = (1 << FIRST_PRESERVED) - 1 };

enum move { OTHER, HINT, CALL, PROBE_TEST, TRANSFER, SUM, ALIGNMENT, COPY, MASK, ARITHMETIC };

static const struct opcode_rule moves[] = {
	{ HINT, 0xfffff01f, 0xd503201f },
	{ CALL, 0xfc000000, 0x94000000 },
	{ PROBE_TEST, 0xffe0ffff, 0xeb2063ff }, /* cmp sp, xN */
	{ TRANSFER, 0x2a000000, 0x28000000 },
	{ SUM, 0xbf800000, 0x91000000 },       /* add or sub of a constant */
	{ ALIGNMENT, 0xff80001f, 0x9200001f }, /* and, to sp */
	{ OTHER, 0x0000001f, 0x0000001f },     /* a comparison */
	{ COPY, 0x7fe0ffe0, 0x2a0003e0 },
	{ MASK, 0xfffffc00, 0x12000000 }, /* and, of a bool */
	{ MASK, 0xffe00000, 0x0a000000 },
	{ ARITHMETIC, 0x1c000000, 0x10000000 },
	{ ARITHMETIC, 0x0e000000, 0x0a000000 },
	{ 0 },
};

/* ldr, str, ldp or stp. Both distances count from the base register as it was before. */
struct transfer {
	unsigned base, count, registers[2];
	unsigned size; /* of each register */
	int32_t offset, increment;
	bool is_load, is_float, writes_back;
};

/* False if its offset is not a constant. */
static bool decode_transfer(struct transfer *transfer, uint32_t word)
{
	enum { POST_INDEX = 1 }; /* and 3 is pre-index */
	bool is_pair = !(word >> 28 & 1), is_float = word >> 26 & 1, is_load = word >> 22 & 1;
	unsigned scale = word >> 30, indexing = word >> 10;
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
			return false;
		}
	}
	*transfer = (struct transfer){ .base = word >> 5 & 31,
				       .count = 1U + is_pair,
				       .registers = { word & 31, word >> 10 & 31 },
				       .size = 1U << scale,
				       .offset = indexing % 4 == POST_INDEX ? 0 : offset,
				       .increment = indexing & 1 ? offset : 0,
				       .is_load = is_load,
				       .is_float = is_float,
				       .writes_back = indexing & 1 };
	return true;
}

static unsigned follow_transfer(struct prologue *prologue, uint32_t word)
{
	struct transfer transfer;

	if (!decode_transfer(&transfer, word))
		return 0;

	int size = (int)transfer.size;
	bool is_load = transfer.is_load;
	int64_t base = IN_REGISTER + transfer.base;
	int64_t slot = prologue_sum(prologue, base, transfer.offset);

	if (transfer.writes_back)
		prologue_put(prologue, base, 8, prologue_sum(prologue, base, transfer.increment));
	for (unsigned i = 0; i < transfer.count; i++, slot += (int64_t)size * BYTE) {
		int64_t own = IN_REGISTER + transfer.registers[i],
			value = transfer.is_float ? DATUM_FLOAT : DATUM_UNKNOWN;

		/* A callee-saved register, or xzr, holds no parameter. */
		if (!transfer.is_float && (is_load || transfer.registers[i] < FIRST_PRESERVED))
			value = prologue_get(prologue, is_load ? slot : own, size);
		if (!transfer.is_float || !is_load)
			prologue_put(prologue, is_load ? own : slot, size, value);
	}
	return 4;
}

/* The end of a loop that touches each page of a frame, which goes round with a b.ne. */
static unsigned follow_probe_test(struct prologue *prologue, struct span code)
{
	if ((span_u32(code, 4) & 0xffffff1f) != 0x54ffff01)
		return 0;
	prologue_probe_stack(
		prologue, prologue_sum(prologue, IN_REGISTER + (span_u32(code, 0) >> 16 & 31), 0));
	return 8;
}

/* gcc makes a frame of over 4 KiB by "mov xN, SIZE; sub sp, sp, xN". False for other code. */
static bool follow_large_frame(struct prologue *prologue, struct span code)
{
	uint32_t move = span_u32(code, 0);

	if ((move & 0xffe00000) != 0xd2800000 ||
	    span_u32(code, 4) != (0xcb2063ff | (move & 31) << 16))
		return false;
	prologue_put(prologue, IN_REGISTER + (move & 31), 8, DATUM_UNKNOWN);
	prologue_probe_stack(
		prologue, prologue_sum(prologue, IN_REGISTER + SP, -(int64_t)(move >> 5 & 0xffff)));
	return true;
}

unsigned arm64_follow_move(struct prologue *prologue, struct span code)
{
	code.big_endian = false;

	uint32_t word = span_u32(code, 0);
	int64_t from = IN_REGISTER + (word >> 5 & 31), value = DATUM_UNKNOWN;
	int size = word >> 31 ? 8 : 4;
	enum move move = rules_apply(moves, word);

	if (move <= HINT)
		return move == HINT ? 4 : 0;
	if (move == CALL)
		return prologue_call(prologue, CHANGED_BY_CALL) ? 4 : 0;
	if (move == PROBE_TEST)
		return follow_probe_test(prologue, code);
	if (follow_large_frame(prologue, code))
		return 8;
	if (move == TRANSFER)
		return follow_transfer(prologue, word);
	if (move == SUM) {
		value = prologue_sum(prologue, from, arm64_added_constant(word));
	} else if (move == ALIGNMENT) {
		value = DATUM_ALIGNED;
	} else if (move == COPY) {
		value = prologue_get(prologue, IN_REGISTER + (word >> 16 & 31), size);
	} else if (move == MASK) {
		size = 1;
		value = prologue_get(prologue, from, size);
	}
	prologue_put(prologue, IN_REGISTER + (word & 31), size, value);
	return 4;
}
