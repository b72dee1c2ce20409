/* Where control goes after an instruction of arm64. */
#include "arch/arm64.h"

#include "arch/regstate.h"
#include "support/memory.h"

enum { FRAME_POINTER = 29, LINK_REGISTER = 30, SP_OR_ZERO = 31 };

/* A condition's `test`. Below 16 it is a condition code. TEST_BIT has the bit's number added. */
enum { TEST_WORD = 16, TEST_DOUBLE_WORD = 17, TEST_NOT = 64, TEST_BIT = 128 };

enum form {
	/* The forms up to UNALLOCATED have a target. */
	JUMP,
	CALL,
	BRANCH_ON_FLAGS,
	BRANCH_ON_ZERO,
	BRANCH_ON_BIT,
	BRANCH_ON_COMPARISON,

	UNALLOCATED,
	NOP,
	TRAP,
	RETURN,
	JUMP_TO_REGISTER,
	CALL_OF_REGISTER,
	EXCEPTION_RETURN,
	PRIVILEGED,

	WRITES_NOTHING,
	WRITES_LINK_REGISTER,
	WRITES_ANY,
	WRITES_FIRST, /* at most Rd, the register in bits 0 to 4 */
	CONSTANT,
	MOVE,
	ADR,
	ADD_CONSTANT,
	ADD_REGISTERS,
	LITERAL,
	PAIR,
	UNSCALED, /* one register at a signed offset */
	INDEXED,
	SCALED, /* one register at an unsigned offset */
};

/* In these three tables a rule's meaning is an enum form. */
static const struct opcode_rule branch_rules[] = {
	{ JUMP, 0xfc000000, 0x14000000 },
	{ CALL, 0xfc000000, 0x94000000 },
	{ BRANCH_ON_FLAGS, 0xff000000, 0x54000000 }, /* b.cond, bc.cond */
	{ BRANCH_ON_ZERO, 0x7e000000, 0x34000000 },
	{ BRANCH_ON_BIT, 0x7e000000, 0x36000000 },
	{ UNALLOCATED, 0x7ec00000, 0x74800000 },
	{ BRANCH_ON_COMPARISON, 0x7f00c000, 0x74000000 }, /* of registers */
	{ BRANCH_ON_COMPARISON, 0xff008000, 0x74008000 }, /* of bytes and halves */
	{ BRANCH_ON_COMPARISON, 0x7f004000, 0x75000000 }, /* with a constant */
	{ RETURN, 0xfffffc1f, 0xd65f0000 },
	{ RETURN, 0xffffffff, 0xd61f03c0 }, /* br x30 */
	{ RETURN, 0xfffffbe0, 0xd65f0be0 }, /* retaa, retab, retaasppcr */
	{ RETURN, 0xffc0001f, 0x5500001f }, /* retaasppc */
	{ JUMP_TO_REGISTER, 0xfffffc1f, 0xd61f0000 },
	{ JUMP_TO_REGISTER, 0xfffff81f, 0xd61f081f }, /* braaz */
	{ JUMP_TO_REGISTER, 0xfffff800, 0xd71f0800 }, /* braa */
	{ CALL_OF_REGISTER, 0xfffffc1f, 0xd63f0000 },
	{ CALL_OF_REGISTER, 0xfffff81f, 0xd63f081f },
	{ CALL_OF_REGISTER, 0xfffff800, 0xd73f0800 },
	{ EXCEPTION_RETURN, 0xffdfffff, 0xd69f03e0 }, /* eret, drps */
	{ EXCEPTION_RETURN, 0xfffffbff, 0xd69f0bff },
	{ NOP, 0xffffffff, 0xd503201f },
	{ WRITES_NOTHING, 0xffffff3f, 0xd503241f },       /* bti */
	{ WRITES_NOTHING, 0xffffffbf, 0xd503219f },       /* autia1716 keeps the address */
	{ WRITES_LINK_REGISTER, 0xffffff1f, 0xd503231f }, /* autiasp and its like */
	{ WRITES_FIRST, 0xfff70000, 0xd5330000 },         /* mrs */
	{ WRITES_ANY, 0xff870000, 0xd5030000 },     /* other unprivileged system instructions */
	{ WRITES_ANY, 0xffff0000, 0xd5380000 },     /* mrs that the kernel emulates */
	{ WRITES_NOTHING, 0xffffff9f, 0xd500401f }, /* cfinv, xaflag, axflag */
	{ PRIVILEGED, 0xff800000, 0xd5000000 },
	{ WRITES_ANY, 0xffe0001f, 0xd4000001 }, /* svc */
	{ PRIVILEGED, 0xffe0001e, 0xd4000002 }, /* hvc, smc */
	{ TRAP, 0xffe0001f, 0xd4200000 },       /* brk */
	{ TRAP, 0xffe0001f, 0xd4400000 },       /* hlt */
	{ WRITES_ANY, 0xffe0001f, 0xd4600000 }, /* tcancel */
	{ PRIVILEGED, 0xffe0001c, 0xd4a00000 }, /* dcps */
	{ UNALLOCATED, 0, 0 },
};

static const struct opcode_rule memory_rules[] = {
	{ SCALED, 0x3b000000, 0x39000000 },
	{ PAIR, 0x3a000000, 0x28000000 },
	{ UNSCALED, 0x3b200000, 0x38000000 },
	{ INDEXED, 0x3b204c00, 0x38204800 },
	{ UNALLOCATED, 0x3b204c00, 0x38200800 },
	{ UNALLOCATED, 0xff000000, 0xdc000000 },
	{ LITERAL, 0x3b000000, 0x18000000 },
	{ UNALLOCATED, 0xbe000000, 0x8c000000 },
	{ WRITES_ANY, 0, 0 },
};

static const struct opcode_rule other_rules[] = {
	{ ADR, 0x1f000000, 0x10000000 },
	{ ADD_CONSTANT, 0xbf800000, 0x91000000 }, /* or sub */
	{ MOVE, 0xffe0ffe0, 0xaa0003e0 },
	{ UNALLOCATED, 0x7f800000, 0x32800000 }, /* among the wide moves */
	{ UNALLOCATED, 0x9f400000, 0x12400000 }, /* 64-bit constants for 32-bit registers */
	{ CONSTANT, 0x1f800000, 0x12800000 },
	{ UNALLOCATED, 0x9f400000, 0x13400000 }, /* bit fields of the other width */
	{ UNALLOCATED, 0x9f400000, 0x93000000 },
	{ UNALLOCATED, 0x9f008000, 0x0a008000 }, /* shifts beyond 32 bits */
	{ UNALLOCATED, 0x9f208000, 0x0b008000 },
	{ UNALLOCATED, 0x1fe00000, 0x0bc00000 }, /* sums with a rotation */
	{ UNALLOCATED, 0x1f600000, 0x0b600000 }, /* sums with an extension and a shift */
	{ UNALLOCATED, 0x1fe00000, 0x0ba00000 },
	{ ADD_REGISTERS, 0xff000000, 0x8b000000 },
	{ TRAP, 0xffff0000, 0x00000000 },        /* udf */
	{ UNALLOCATED, 0x9e000000, 0x00000000 }, /* three of the top-level groups */
	{ UNALLOCATED, 0x1a000000, 0x02000000 },
	{ WRITES_FIRST, 0, 0 },
};

static bool is_branch_or_system(uint32_t word)
{
	return (word & 0x1c000000) == 0x14000000;
}

static enum form form_of(uint32_t word)
{
	return rules_apply(is_branch_or_system(word)           ? branch_rules
			   : (word & 0x0a000000) == 0x08000000 ? memory_rules
							       : other_rules,
			   word);
}

static uint64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	uint64_t field = word >> lowest & ((1U << width) - 1);

	return field - (field >> (width - 1) << width);
}

static uint64_t branch_distance(uint32_t word, enum form form)
{
	static const unsigned widths[] = {
		[JUMP] = 26,           [CALL] = 26,          [BRANCH_ON_FLAGS] = 19,
		[BRANCH_ON_ZERO] = 19, [BRANCH_ON_BIT] = 14, [BRANCH_ON_COMPARISON] = 9,
	};

	return 4 * signed_field(word, form <= CALL ? 0 : 5, widths[form]);
}

static void set_condition(uint32_t word, enum form form, struct condition *condition)
{
	unsigned number = word & 31;

	if (form == BRANCH_ON_FLAGS) {
		*condition = (struct condition){ "pstate", word & 15 };
	} else if (form != BRANCH_ON_COMPARISON && number != SP_OR_ZERO) {
		condition->register_name = arch_arm64.register_names[number];
		condition->test =
			(uint8_t)((word >> 24 & 1 ? TEST_NOT : 0) |
				  (form == BRANCH_ON_ZERO
					   ? (word >> 31 ? TEST_DOUBLE_WORD : TEST_WORD)
					   : TEST_BIT | word >> 31 << 5 | (word >> 19 & 31)));
	}
}

/* Loads and stores of one register or two. */
static void follow_access(uint32_t word, enum form form, struct regstate *regstate,
			  struct instruction *result)
{
	unsigned first = word & 31, base = word >> 5 & 31, operation = word >> 22 & 3;
	bool is_vector = word >> 26 & 1, is_word = word >> 30 == 3 && operation == 1;
	bool is_offset = word >> 30 == 2 && operation == 2; /* ldrsw */
	struct content content = UNKNOWN_CONTENT;

	if (form == SCALED && regstate->kinds[base] == HOLDS_PAGE) {
		unsigned shift = is_vector && operation >= 2 ? 4 : word >> 30;

		result->reference = regstate->values[base] + ((word >> 10 & 0xfff) << shift);
		result->accesses_reference = true;
		if (is_word)
			content = (struct content){ HOLDS_SLOT, result->reference };
	} else if (form == INDEXED && word >> 12 & 1 && (is_word || is_offset)) {
		content = (struct content){ is_word ? HOLDS_TABLE_WORD : HOLDS_OFFSET,
					    regstate_address(regstate, base) };
	} else if (form != INDEXED && is_offset) { /* as in a relative table of virtual functions */
		content.kind = HOLDS_DISTANCE;
	}

	if (form == PAIR) {
		if (!is_vector && operation & 1)
			regstate_forget(regstate, 1U << first | 1U << (word >> 10 & 31));
	} else if (!is_vector && operation) {
		regstate_set(regstate, first, content);
	}
	if (form == PAIR ? word >> 23 & 1 : form == UNSCALED && word >> 10 & 1) /* write-back */
		regstate_forget(regstate, 1U << base);
}

/* What the instruction leaves in Rd, the register in bits 0 to 4. */
static struct content result_of(uint32_t word, enum form form, uint64_t address,
				const struct regstate *regstate, struct instruction *result)
{
	unsigned from = word >> 5 & 31;
	struct content source = regstate_get(regstate, from),
		       other = regstate_get(regstate, word >> 16 & 31);
	uint64_t distance = 4 * signed_field(word, 5, 19);

	if ((word & 31) == SP_OR_ZERO &&
	    (form == ADD_CONSTANT || (form == ADD_REGISTERS && word >> 21 & 1)))
		result->loads_stack_pointer = from != SP_OR_ZERO && from != FRAME_POINTER;

	switch (form) {
	case CONSTANT:
		return (struct content){ HOLDS_DISTANCE, 0 };
	case MOVE:
		return other;
	case ADR:
		distance += word >> 29 & 3;
		if (word >> 31)
			return (struct content){ HOLDS_PAGE, ((address >> 12) + distance) << 12 };
		result->reference = address + distance;
		return (struct content){ HOLDS_ADDRESS, result->reference };
	case ADD_CONSTANT:
		if (source.kind != HOLDS_PAGE || word >> 22 != 0x244)
			return UNKNOWN_CONTENT;
		result->reference = source.value + (word >> 10 & 0xfff);
		return (struct content){ HOLDS_ADDRESS, result->reference };
	case ADD_REGISTERS:
		if (from == SP_OR_ZERO || (word >> 16 & 31) == SP_OR_ZERO)
			return UNKNOWN_CONTENT;
		source = content_sum(source, other);
		if (word & 0x00e0fc00) /* shifted or extended */
			source.value = 0;
		return source;
	case LITERAL:
		result->reference = address + distance;
		result->accesses_reference = true;
		return word >> 24 == 0x58 ? (struct content){ HOLDS_SLOT, result->reference }
					  : UNKNOWN_CONTENT;
	default:
		return UNKNOWN_CONTENT;
	}
}

static void decode(struct instruction *result, const struct elf *elf, struct span code,
		   uint64_t address, struct regstate *regstate)
{
	static const enum flow flows[] = {
		[JUMP] = FLOW_JUMP,
		[CALL] = FLOW_CALL,
		[BRANCH_ON_FLAGS] = FLOW_BRANCH,
		[BRANCH_ON_ZERO] = FLOW_BRANCH,
		[BRANCH_ON_BIT] = FLOW_BRANCH,
		[BRANCH_ON_COMPARISON] = FLOW_BRANCH,
		[UNALLOCATED] = FLOW_INVALID,
		[NOP] = FLOW_PADDING,
		[TRAP] = FLOW_TRAP,
		[RETURN] = FLOW_RETURN,
		[JUMP_TO_REGISTER] = FLOW_INDIRECT_JUMP,
		[CALL_OF_REGISTER] = FLOW_CALL,
		[EXCEPTION_RETURN] = FLOW_INDIRECT_JUMP,
	};
	enum form form;
	uint32_t word;

	(void)elf;
	*result = (struct instruction){ .length = 4, .condition.register_name = "" };
	code.big_endian = false;
	word = span_u32(code, 0);
	form = code.size < 4 || address % 4 ? UNALLOCATED : form_of(word);
	result->flow = form < COUNT_OF(flows) ? flows[form] : FLOW_ON;
	result->is_odd = form == EXCEPTION_RETURN || form == PRIVILEGED;
	result->is_system_call = (word & 0xffe0001f) == 0xd4000001;
	if (form < UNALLOCATED)
		result->target = address + branch_distance(word, form);
	if (form == CALL_OF_REGISTER)
		result->slot = content_slot(regstate_get(regstate, word >> 5 & 31));

	if (result->flow == FLOW_BRANCH)
		set_condition(word, form, &result->condition);
	else if (form == JUMP_TO_REGISTER)
		content_jump(regstate_get(regstate, word >> 5 & 31), result);
	else if (form >= PAIR)
		follow_access(word, form, regstate, result);
	else if (form >= WRITES_FIRST)
		regstate_set(regstate, word & 31, result_of(word, form, address, regstate, result));
	else if (form != NOP && form != WRITES_NOTHING)
		regstate_forget(regstate,
				form == WRITES_LINK_REGISTER ? 1U << LINK_REGISTER : UINT32_MAX);
	regstate->kinds[SP_OR_ZERO] = HOLDS_INITIAL;
}

static bool is_taken(uint8_t test, uint64_t value)
{
	/* For eq, cs, mi, vs, hi, ge, gt and al: a bit for each value of NZCV. */
	static const uint16_t truths[] = { 0xf0f0, 0xcccc, 0xff00, 0xaaaa,
					   0x0c0c, 0xaa55, 0x0a05, 0xffff };

	if (test < TEST_WORD)
		return test == 15 || (truths[test >> 1] >> (value >> 28 & 15) & 1) != (test & 1);
	if (test & TEST_BIT)
		value &= (uint64_t)1 << (test & 63);
	else if ((test & ~TEST_NOT) == TEST_WORD)
		value = (uint32_t)value;
	return !value == !(test & TEST_NOT);
}

static bool may_jump_to_start(struct span code)
{
	code.big_endian = false;
	for (uint64_t at = 0; at + 4 <= code.size; at += 4) {
		uint32_t word = span_u32(code, at);
		enum form form;

		/* A quick test: a branch has its distance at bit 0 or at bit 5. */
		if (((word + at / 4) & 0x1ff && ((word >> 5) + at / 4) & 0x1ff) ||
		    !is_branch_or_system(word))
			continue;
		form = form_of(word);
		if (form < UNALLOCATED && form != CALL && at + branch_distance(word, form) == 0)
			return true;
	}
	return false;
}

static void each_possible_call(const struct elf *elf, struct span code, uint64_t address,
			       call_visitor *visit, void *context)
{
	(void)elf;
	code.big_endian = false;
	for (uint64_t at = 0; at + 4 <= code.size; at += 4) {
		uint32_t word = span_u32(code, at);

		if ((word & 0xfc000000) == 0x94000000) /* bl */
			visit(address + at, address + at + branch_distance(word, CALL), 0, context);
	}
}

static void each_possible_jump(struct span code, uint64_t address, struct address_range targets,
			       jump_visitor *visit, void *context)
{
	code.big_endian = false;
	for (uint64_t at = -address % 4; at + 4 <= code.size; at += 4) {
		uint32_t word = span_u32(code, at);
		enum form form = is_branch_or_system(word) ? form_of(word) : UNALLOCATED;
		uint64_t target =
			form < UNALLOCATED ? address + at + branch_distance(word, form) : 0;

		if (address_range_has(targets, target))
			visit(address + at, target, context);
	}
}

static struct jump_operand jump_operand(const struct elf *elf, struct span code, uint64_t address)
{
	(void)elf;
	(void)address;
	code.big_endian = false;

	uint32_t word = span_u32(code, 0);
	unsigned number = word >> 5 & 31;
	enum form form = form_of(word);

	return (struct jump_operand){ .base = arch_arm64.register_names[number],
				      .is_known =
					      number != SP_OR_ZERO && (form == CALL_OF_REGISTER ||
								       form == JUMP_TO_REGISTER) };
}

const struct decoder arm64_decoder = {
	.decode = decode,
	.is_taken = is_taken,
	.may_jump_to_start = may_jump_to_start,
	.each_possible_call = each_possible_call,
	.each_possible_jump = each_possible_jump,
	.jump_operand = jump_operand,
};
