/* Finds arm64 code that does more with its return address than return to it. */
#include "arch/arm64.h"

enum { REACH = 4096 };

/* What an instruction does with x30, which compilers also use for other values once it is saved. */
enum use { NONE, BETRAYS, READS, REPLACES, BORROWS, LEAVES };

static const struct opcode_rule uses[] = {
	{ BETRAYS, 0xffffffff, 0xd50320ff },  /* xpaclri */
	{ BETRAYS, 0xffffffe0, 0xdac143e0 },  /* xpaci */
	{ LEAVES, 0xffffffff, 0xd65f03c0 },   /* ret */
	{ BETRAYS, 0xfffffc1f, 0xd65f0000 },  /* ret to another register */
	{ LEAVES, 0xfebf0000, 0xd61f0000 },   /* br, retaa and their like */
	{ LEAVES, 0xfc000000, 0x14000000 },   /* b */
	{ REPLACES, 0xfc000000, 0x94000000 }, /* bl */
	{ REPLACES, 0xfeff0000, 0xd63f0000 }, /* blr */
	{ REPLACES, 0xfe4003ff, 0xa84003fe }, /* ldp and ldr from the stack */
	{ REPLACES, 0xfe407fe0, 0xa8407be0 },
	{ REPLACES, 0xfec003ff, 0xf84003fe },
	{ NONE, 0xbe0003e0, 0xa80003e0 }, /* stp and str to the stack, or to the shadow stack */
	{ NONE, 0xbe0003e0, 0xb80003e0 },
	{ NONE, 0xffffffff, 0xf800865e },
	{ NONE, 0xffff001f, 0xdac1001e },  /* pacia x30, sp and its like */
	{ READS, 0xfec0001f, 0xf800001e }, /* str and stp to elsewhere */
	{ READS, 0xfe40001f, 0xa800001e },
	{ READS, 0xfe407c00, 0xa8007800 },
	{ READS, 0x1e1f0000, 0x0a1e0000 }, /* mov, and logic or sums of registers */
	{ READS, 0x1e0003e0, 0x0a0003c0 },
	{ READS, 0x1f0003e0, 0x110003c0 }, /* the same with a constant */
	{ READS, 0x1f8003e0, 0x120003c0 },
	{ READS, 0xffffffe0, 0x9e6703c0 },   /* fmov */
	{ BORROWS, 0x1c00001f, 0x1000001e }, /* any other result or load */
	{ BORROWS, 0x0c00001f, 0x0800001e },
	{ BORROWS, 0x3e407c00, 0x28407800 },
	{ 0 },
};

/* A function whose `size` is 0 is taken to end at its first return. */
enum stack_use arm64_stack_search(const struct elf *elf, uint64_t offset, uint64_t size,
				  bool has_unwind_entry)
{
	bool holds_address = true, is_borrowed = false;

	(void)has_unwind_entry;
	for (unsigned at = 0; at < REACH && (at < size || !size); at += 4) {
		enum use use = rules_apply(uses, span_u32(arch_code_at(elf, offset), at));

		if (use == BETRAYS || (use == READS && holds_address && !is_borrowed))
			return STACK_USES_RETURN_ADDRESS;
		if (use == LEAVES && !size)
			break;
		/* Code after an exit may be reached before any call, with x30 intact. */
		if (use == LEAVES || use == REPLACES)
			holds_address = use == LEAVES;
		is_borrowed |= use == BORROWS;
	}
	return STACK_ORDINARY;
}

bool arm64_has_no_frame(struct span code)
{
	enum { LEAVES_BOTH, MAY_CHANGE };
	static const struct opcode_rule changes[] = {
		{ MAY_CHANGE, 0xfc000000, 0x94000000 },  /* bl */
		{ MAY_CHANGE, 0xfee00000, 0xd6200000 },  /* blr */
		{ LEAVES_BOTH, 0x7c000000, 0x14000000 }, /* b, whose low bits are no register */
		{ MAY_CHANGE, 0x0000001f, 0x0000001e },  /* anything to x30 */
		{ MAY_CHANGE, 0x3a007c00, 0x28007800 },  /* a pair with x30 second */
		{ MAY_CHANGE, 0x0a0003e0, 0x080003e0 },  /* a load or store at sp */
		{ MAY_CHANGE, 0x3f00001f, 0x1100001f },  /* add or sub of a constant, to sp */
		{ MAY_CHANGE, 0x3fe0001f, 0x0b20001f },  /* of a register */
		{ LEAVES_BOTH, 0x7f800000, 0x72000000 }, /* tst */
		{ MAY_CHANGE, 0x1f80001f, 0x1200001f },  /* a mask, to sp */
		{ 0 },
	};

	code.big_endian = false;
	for (size_t at = 0; at < code.size; at += 4)
		if (rules_apply(changes, span_u32(code, at)) == MAY_CHANGE)
			return false;
	return code.size;
}
