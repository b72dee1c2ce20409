/* Which arm64 instructions are plain, and what they do; see effect.h. */
#include "arch/arm64.h"
#include "arch/effect.h"

enum { SP_OR_ZERO = 31 };

/* "Rd" is the register in bits 0 to 4. As 31 it is the stack pointer only for MAY_SET_SP. */
enum kind { NOT_PLAIN, DOES_NOTHING, LOWERS, COPIES, SETS_RD, MAY_SET_SP, TRANSFERS };

/* What no processor lacks that runs the rest of the file. A signed return address is the same
 * address to all who use it. */
static const struct opcode_rule kinds[] = {
	{ DOES_NOTHING, 0xffffffff, 0xd503201f }, /* nop */
	{ DOES_NOTHING, 0xffffff3f, 0xd503241f }, /* bti */
	{ DOES_NOTHING, 0xffffffbf, 0xd503233f }, /* paciasp, pacibsp */
	{ DOES_NOTHING, 0xfffffbff, 0xdac103fe }, /* the same, as pacia and pacib */
	{ LOWERS, 0xbf8003ff, 0x910003ff },       { COPIES, 0xffe0ffe0, 0xaa0003e0 },
	{ MAY_SET_SP, 0x3f800000, 0x11000000 },   /* add and sub of a constant */
	{ MAY_SET_SP, 0x3fe00000, 0x0b200000 },   /* of an extended register */
	{ SETS_RD, 0x7f800000, 0x72000000 },      /* ands */
	{ MAY_SET_SP, 0x1f800000, 0x12000000 },   /* other logic with a constant */
	{ SETS_RD, 0x3f800000, 0x31000000 },      /* adds, subs */
	{ SETS_RD, 0x1e000000, 0x12000000 },      /* wide moves, bit fields */
	{ SETS_RD, 0x1e000000, 0x0a000000 },      /* logic and sums of registers */
	{ DOES_NOTHING, 0x3fe00410, 0x3a400000 }, /* ccmp, ccmn */
	{ SETS_RD, 0x3fe00800, 0x1a800000 },      /* csel and its like */
	{ SETS_RD, 0x7fe0f800, 0x1ac00800 },      /* quotients, which never trap */
	{ SETS_RD, 0x7fe0f000, 0x1ac02000 },      /* shifts */
	{ SETS_RD, 0x7fe00000, 0x1b000000 },      /* madd, msub */
	{ SETS_RD, 0xff200000, 0x9b200000 },      /* their long forms */
	{ SETS_RD, 0xffffffe0, 0xd53bd040 },      /* mrs of the thread pointer */
	{ TRANSFERS, 0xfa0003e0, 0xa80003e0 }, /* at the stack pointer: pairs of 64 or 128 bits */
	{ TRANSFERS, 0xfe0003e0, 0x6c0003e0 }, /* pairs of doubles */
	{ TRANSFERS, 0xfe0003e0, 0x280003e0 }, /* pairs of 32 bits */
	{ TRANSFERS, 0x3b8003e0, 0x390003e0 }, /* one register */
	{ TRANSFERS, 0x3ba003e0, 0x380003e0 },    { 0 },
};

bool arm64_decode_transfer(struct arm64_transfer *transfer, uint32_t word)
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
	*transfer = (struct arm64_transfer){ .base = word >> 5 & 31,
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

int32_t arm64_added_constant(uint32_t word)
{
	int32_t constant = (int32_t)((word >> 10 & 0xfff) << (word >> 22 & 1) * 12);

	return word >> 30 & 1 ? -constant : constant;
}

static uint32_t bit_of(unsigned number)
{
	return number == SP_OR_ZERO ? 0 : 1U << number;
}

static void take_transfer(struct plain_effect *effect, const struct arm64_transfer *transfer)
{
	effect->lowering = -transfer->increment;
	if (!transfer->is_load) {
		effect->store_offset = transfer->offset;
		effect->store_size = (uint8_t)(transfer->count * transfer->size);
	}
	for (unsigned i = 0; i < transfer->count && !transfer->is_float; i++) {
		if (transfer->is_load)
			effect->written |= bit_of(transfer->registers[i]);
		else if (transfer->size == 8 && bit_of(transfer->registers[i]))
			effect->stored[i] = (uint8_t)transfer->registers[i];
	}
}

bool arm64_effect_of(struct plain_effect *effect, const struct elf *elf, struct span code)
{
	uint32_t word = span_u32(code, 0);
	enum kind kind = rules_apply(kinds, word);
	struct arm64_transfer transfer;

	*effect = NO_EFFECT;
	if (kind == NOT_PLAIN || (kind == MAY_SET_SP && (word & 31) == SP_OR_ZERO))
		return false;
	if (kind == TRANSFERS && arm64_decode_transfer(&transfer, word))
		take_transfer(effect, &transfer);
	else if (kind == LOWERS)
		effect->lowering = -arm64_added_constant(word);
	else if (kind != DOES_NOTHING)
		effect->written = bit_of(word & 31);
	/* A probe reads a saved register's low half from the start of its word. */
	if (elf->file.big_endian)
		memset(effect->stored, EFFECT_NO_REGISTER, sizeof(effect->stored));
	if (kind == COPIES && bit_of(word >> 16 & 31))
		effect->source = word >> 16 & 31;
	return true;
}
