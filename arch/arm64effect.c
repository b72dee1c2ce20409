/* Which arm64 instructions are plain, and what they do; see effect.h. */
#include "arch/arm64.h"
#include "arch/effect.h"

enum { SP_OR_ZERO = 31 };

/* "Rd" is the register in bits 0 to 4. As 31 it is the stack pointer only for MAY_SET_SP. */
enum kind { NOT_PLAIN, DOES_NOTHING, LOWERS, COPIES, SETS_RD, MAY_SET_SP };

/*
 * Only instructions that every processor has, or skips. To sign the return address is to do
 * nothing: whoever reads it here strips the signature.
 */
static const struct opcode_rule kinds[] = {
	{ DOES_NOTHING, 0xffffffff, 0xd503201f }, /* nop */
	{ DOES_NOTHING, 0xffffff3f, 0xd503241f }, /* bti */
	{ DOES_NOTHING, 0xffffffbf, 0xd503233f }, /* paciasp, pacibsp */
	{ DOES_NOTHING, 0xfffffbff, 0xdac103fe }, /* the same, as pacia and pacib */
	{ LOWERS, 0xbf8003ff, 0x910003ff },
	{ COPIES, 0xffe0ffe0, 0xaa0003e0 },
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
	{ 0 },
};

int32_t arm64_added_constant(uint32_t word)
{
	int32_t constant = (int32_t)((word >> 10 & 0xfff) << (word >> 22 & 1) * 12);

	return word >> 30 & 1 ? -constant : constant;
}

static uint32_t bit_of(unsigned number)
{
	return number == SP_OR_ZERO ? 0 : 1U << number;
}

bool arm64_effect_of(struct plain_effect *effect, const struct elf *elf, struct span code)
{
	uint32_t word = span_u32(code, 0);
	enum kind kind = rules_apply(kinds, word);

	(void)elf;
	*effect = NO_EFFECT;
	if (kind == NOT_PLAIN || (kind == MAY_SET_SP && (word & 31) == SP_OR_ZERO))
		return false;
	if (kind == LOWERS)
		effect->lowering = -arm64_added_constant(word);
	else if (kind != DOES_NOTHING)
		effect->written = bit_of(word & 31);
	if (kind == COPIES && bit_of(word >> 16 & 31))
		effect->source = word >> 16 & 31;
	return true;
}
