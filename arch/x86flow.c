/* Where control goes after an instruction of x86-64, x32 or i386. */
#include "arch/x86.h"

#include "arch/regstate.h"
#include "arch/x86opcodes.h"
#include "support/memory.h"

enum opcode {
	ADD_TO_OTHER = 0x01,
	ADD = 0x03,
	POP_SP = 0x5c,
	LOAD_SIGNED = 0x63,
	EXCHANGE = 0x87,
	STORE = 0x89,
	LOAD = 0x8b,
	LEA = 0x8d,
	POP = 0x8f,
	NOP = 0x90,
	EXCHANGE_AX_SP = 0x94,
	EXTEND_AX = 0x98,
	LOAD_AX = 0xa1,  /* one of four moves that have an address and no ModRM */
	CONSTANT = 0xb8, /* plus a register */
	STORE_CONSTANT = 0xc7,
	INT = 0xcd,
	LOOP = 0xe2,
	JUMP_IF_CX_ZERO = 0xe3,
	CALL = 0xe8,
	GROUP_5 = 0xff,
	SYSCALL = X86_MAP_0F | 0x05,
	SYSENTER = X86_MAP_0F | 0x34,
	LONG_NOP = X86_MAP_0F | 0x1f,
	MOVE_IF = X86_MAP_0F | 0x40, /* plus a condition, as is the next */
	LONG_BRANCH = X86_MAP_0F | 0x80,
};

/*
 * A condition's `test`. Below 16 it is a condition code. Otherwise it is the width of %cx in bits,
 * plus TEST_LOOP for loop.
 */
enum { TEST_CX = 16, TEST_LOOP = 1 };

/* One instruction, and all that bears on it. */
struct view {
	struct x86_instruction x86;
	const struct elf *elf;
	struct regstate *regstate;
	uint64_t place; /* the memory operand's address, if that is constant */
	bool is_64_bit;
	bool is_pointer; /* the operands are wide enough for a pointer */
	struct x86_effect effect;
};

static uint64_t constant_place(const struct view *view, struct span code, uint64_t next)
{
	const struct x86_instruction *x86 = &view->x86;
	uint64_t place = (uint64_t)(int64_t)x86->displacement;

	if (x86->prefixes & X86_THREAD_PREFIX)
		return 0;
	if (x86->opcode >> 2 == LOAD_AX >> 2)
		return span_uint(code, x86->opcode_end, x86->length - x86->opcode_end);
	if (x86->base != X86_NO_REGISTER || x86->index != X86_NO_REGISTER)
		return 0;
	if (x86->has_displacement_alone && view->is_64_bit)
		place += next;
	else if (x86->encoding && x86->scale)
		return 0; /* it may have an index that only its prefix shows */
	return view->is_64_bit && !(x86->prefixes & X86_ADDRESS_PREFIX) ? place : (uint32_t)place;
}

/* Where the array starts that a memory operand indexes, or 0. */
static uint64_t table_of(const struct view *view)
{
	const struct x86_instruction *x86 = &view->x86;
	uint64_t table = regstate_address(view->regstate, x86->base);

	if (!table && x86->scale == 1)
		table = regstate_address(view->regstate, x86->index);
	if (!table && x86->base != X86_NO_REGISTER)
		return 0;
	table += (uint64_t)(int64_t)x86->displacement;
	return view->is_64_bit ? table : (uint32_t)table;
}

/* What ModRM's other operand holds, read as `width` bytes. */
static struct content operand(const struct view *view, unsigned width)
{
	const struct x86_instruction *x86 = &view->x86;

	if (view->place)
		return (struct content){ HOLDS_SLOT, view->place };
	if (!x86->is_memory)
		return regstate_get(view->regstate, x86->base);
	if (x86->index == X86_NO_REGISTER || x86->scale == 1 || x86->prefixes & X86_THREAD_PREFIX)
		return UNKNOWN_CONTENT;
	return (struct content){ HOLDS_TABLE_WORD,
				 x86->scale == width && width == view->elf->word_size
					 ? table_of(view)
					 : 0 };
}

/* A load of 32 bits in 64-bit code. Without optimization, GCC scales the index beforehand. */
static struct content table_entry(const struct view *view, enum content_kind kind)
{
	const struct x86_instruction *x86 = &view->x86;

	if (x86->index == X86_NO_REGISTER) /* as in a relative table of virtual functions */
		return (struct content){ kind == HOLDS_OFFSET ? HOLDS_DISTANCE : HOLDS_UNKNOWN, 0 };
	return (struct content){ kind, x86->scale == 4 || x86->scale == 1 ? table_of(view) : 0 };
}

/* What the instruction leaves in the one register that it writes. */
static struct content result_of(const struct view *view)
{
	const struct x86_instruction *x86 = &view->x86;
	struct content reg = regstate_get(view->regstate, x86->reg), other;
	bool is_wide = x86->rex & X86_REX_W;

	if (x86->opcode >> 3 == CONSTANT >> 3 || x86->opcode == STORE_CONSTANT)
		return (struct content){ HOLDS_DISTANCE, 0 };
	if (x86->opcode == LOAD && !view->is_pointer && x86->is_memory &&
	    !(x86->prefixes & X86_SIZE_PREFIX))
		return table_entry(view, HOLDS_ENTRY);
	if (!view->is_pointer)
		return UNKNOWN_CONTENT;

	other = operand(view, is_wide ? 8 : 4);
	switch (x86->opcode) {
	case LOAD:
	case LOAD_AX:
		return other;
	case STORE:
		return reg;
	case ADD:
	case ADD_TO_OTHER:
		return content_sum(reg, other);
	case LOAD_SIGNED:
		if (x86->is_memory)
			return table_entry(view, HOLDS_OFFSET);
		return other.kind == HOLDS_ENTRY ? (struct content){ HOLDS_OFFSET, other.value }
						 : UNKNOWN_CONTENT;
	case EXTEND_AX:
		other = regstate_get(view->regstate, X86_AX);
		return other.kind == HOLDS_ENTRY ? (struct content){ HOLDS_OFFSET, other.value }
						 : UNKNOWN_CONTENT;
	case LEA:
		if (view->place)
			return (struct content){ HOLDS_ADDRESS, view->place };
		if (x86->base == X86_NO_REGISTER || x86->index == X86_NO_REGISTER)
			return UNKNOWN_CONTENT;
		other = content_sum(regstate_get(view->regstate, x86->base),
				    regstate_get(view->regstate, x86->index));
		if (x86->scale != 1 || x86->displacement)
			other.value = 0;
		return other;
	default:
		return UNKNOWN_CONTENT;
	}
}

static bool loads_stack_pointer(const struct x86_instruction *x86)
{
	unsigned opcode = x86->opcode, from = x86->base;

	if (opcode == POP_SP || opcode == EXCHANGE_AX_SP)
		return !(x86->rex & X86_REX_B);
	if (!x86->is_memory && x86->base == X86_SP &&
	    (opcode == STORE || opcode == EXCHANGE || opcode == POP))
		from = x86->reg;
	else if (x86->reg != X86_SP || (opcode != LOAD && opcode != LEA && opcode != EXCHANGE &&
					opcode >> 4 != MOVE_IF >> 4))
		return false;
	return (x86->is_memory && opcode != LEA) || (from != X86_SP && from != X86_BP);
}

static bool is_padding(const struct x86_instruction *x86)
{
	unsigned opcode = x86->opcode;

	if (opcode == NOP)
		return !(x86->rex & X86_REX_B) && !(x86->prefixes & X86_REPEAT_PREFIX);
	if (opcode == LONG_NOP)
		return true;
	return x86->is_word_size && x86->reg == x86->base && x86->index == X86_NO_REGISTER &&
	       !x86->displacement && !(x86->prefixes & X86_ADDRESS_PREFIX) &&
	       (x86->is_memory ? opcode == LEA : opcode == STORE || opcode == LOAD);
}

/* A jump through an operand gets FLOW_INDIRECT_JUMP here; describe() may refine that. */
static enum flow flow_of(const struct x86_instruction *x86)
{
	enum { CALLS = 1, JUMPS = 2 }; /* pairs of variants in group 5: near and far */
	static const enum flow flows[] = {
		[0xc2] = FLOW_RETURN,        /* ret N */
		[0xc3] = FLOW_RETURN,        /* ret */
		[0xca] = FLOW_INDIRECT_JUMP, /* lret N */
		[0xcb] = FLOW_INDIRECT_JUMP, /* lret */
		[0xcc] = FLOW_TRAP,          /* int3 */
		[0xcf] = FLOW_INDIRECT_JUMP, /* iret */
		[0xe0] = FLOW_BRANCH,        /* loopne */
		[0xe1] = FLOW_BRANCH,        /* loope */
		[0xe2] = FLOW_BRANCH,        /* loop */
		[0xe3] = FLOW_BRANCH,        /* jrcxz */
		[0xe8] = FLOW_CALL,          /* call */
		[0xe9] = FLOW_JUMP,          /* jmp */
		[0xea] = FLOW_INDIRECT_JUMP, /* ljmp */
		[0xeb] = FLOW_JUMP,          /* short jmp */
		[0xf4] = FLOW_TRAP,          /* hlt */
	};
	unsigned opcode = x86->opcode, variant = x86->reg & 7;

	if (opcode < COUNT_OF(flows) && flows[opcode] != FLOW_INVALID)
		return flows[opcode];
	if (opcode >> 4 == 7 || opcode >> 4 == LONG_BRANCH >> 4 ||
	    (opcode == STORE_CONSTANT && variant)) /* xbegin */
		return FLOW_BRANCH;
	if (opcode == 0x9a || (opcode == GROUP_5 && variant / 2 == CALLS))
		return FLOW_CALL;
	if ((opcode == GROUP_5 && variant / 2 == JUMPS) || opcode == (X86_MAP_0F | 0x07) ||
	    opcode == (X86_MAP_0F | 0x35)) /* sysret, sysexit */
		return FLOW_INDIRECT_JUMP;
	if (opcode == (X86_MAP_0F | 0x0b) || opcode == (X86_MAP_0F | 0xb9) ||
	    opcode == (X86_MAP_0F | 0xff)) /* ud2, ud1, ud0 */
		return FLOW_TRAP;

	return is_padding(x86) ? FLOW_PADDING : FLOW_ON;
}

static void set_condition(const struct view *view, struct condition *condition)
{
	unsigned opcode = view->x86.opcode;
	int halvings = !view->is_64_bit + !!(view->x86.prefixes & X86_ADDRESS_PREFIX);

	if (opcode == LOOP || opcode == JUMP_IF_CX_ZERO)
		*condition =
			(struct condition){ "cx", (uint8_t)(64 >> halvings | (opcode == LOOP)) };
	else if (opcode >> 4 == 7 || opcode >= LONG_BRANCH)
		*condition = (struct condition){ "flags", opcode & 15 };
}

static struct content destination(const struct view *view)
{
	const struct x86_instruction *x86 = &view->x86;
	uint64_t got;

	/* An i386 PLT jumps through the GOT in the caller's %ebx, always with a 4-byte offset. */
	if (!view->is_64_bit && x86->base == X86_BX && x86->length - x86->opcode_end == 5 &&
	    !x86->prefixes && view->regstate->kinds[X86_BX] == HOLDS_INITIAL &&
	    elf_dynamic_value(view->elf, DT_PLTGOT, &got))
		return (struct content){ HOLDS_SLOT, (uint32_t)got + (uint32_t)x86->displacement };
	return operand(view, view->is_64_bit ? 8 : 4);
}

/* Fills in the rest of `result`, for an instruction that is neither invalid nor padding. */
static void describe(struct instruction *result, struct view *view, struct span code, uint64_t next)
{
	const struct x86_instruction *x86 = &view->x86;
	enum flow flow = result->flow;

	result->reference = view->place = constant_place(view, code, next);
	if (view->place)
		result->accesses_reference = x86->opcode != LEA;
	if (x86->prefixes & X86_LOCK_PREFIX)
		result->skippable = *code.bytes == 0xf0;
	result->is_odd = view->effect.is_odd;
	if (!x86->encoding && loads_stack_pointer(x86))
		result->loads_stack_pointer = true;

	if (flow == FLOW_BRANCH)
		set_condition(view, &result->condition);
	if (flow == FLOW_BRANCH || flow == FLOW_JUMP || x86->opcode == CALL) {
		next += (uint64_t)(int64_t)x86->immediate;
		result->target = view->is_64_bit ? next : (uint32_t)next;
	} else if (x86->opcode == GROUP_5 && (x86->reg & 7) == 4) {
		content_jump(destination(view), result);
	} else if (x86->opcode == GROUP_5 && (x86->reg & 7) == 2) {
		result->slot = content_slot(destination(view));
	}
	result->is_system_call = !x86->encoding && (x86->opcode == SYSCALL ||
						    x86->opcode == SYSENTER || x86->opcode == INT);

	uint32_t written = flow == FLOW_CALL ? UINT32_MAX : view->effect.written;

	if (written == 1 << X86_SP && !view->is_pointer && x86->opcode < X86_MAP_0F)
		result->is_odd = true;
	if (written && !(written & (written - 1)) && written != 1 << X86_SP)
		regstate_set(view->regstate, (unsigned)__builtin_ctz(written), result_of(view));
	else
		regstate_forget(view->regstate, written);
}

static void decode(struct instruction *result, const struct elf *elf, struct span code,
		   uint64_t address, struct regstate *regstate)
{
	struct view view; /* not zeroed, which would cost more than the decoding */
	const struct x86_instruction *x86 = &view.x86;

	view.elf = elf;
	view.regstate = regstate;
	view.is_64_bit = elf->machine == EM_X86_64;
	code.big_endian = false;
	x86_decode(&view.x86, code, view.is_64_bit);

	enum flow flow = x86->encoding ? FLOW_ON : flow_of(x86);
	bool is_narrow = x86->prefixes & X86_SIZE_PREFIX && !(x86->rex & X86_REX_W);

	*result = (struct instruction){ .length = 1, .condition.register_name = "" };
	/* Processors disagree on what a size prefix does to a jump. */
	if (x86->length > X86_MAX_LENGTH || x86->length > code.size ||
	    (is_narrow && flow >= FLOW_RETURN) ||
	    !x86_look_up(x86, code, view.is_64_bit, &view.effect)) {
		regstate_forget(regstate, UINT32_MAX);
		return;
	}
	result->flow = flow;
	result->length = (uint8_t)x86->length;
	view.is_pointer = x86->is_word_size || (elf->word_size == 4 && !is_narrow);
	if (flow != FLOW_PADDING)
		describe(result, &view, code, address + x86->length);
}

static bool is_taken(uint8_t test, uint64_t value)
{
	enum { CARRY = 1, PARITY = 4, ZERO = 0x40, SIGN = 0x80, OVERFLOW = 0x800, LESS = 0x1000 };
	static const uint16_t flags[] = { OVERFLOW, CARRY,  ZERO, CARRY | ZERO,
					  SIGN,     PARITY, LESS, LESS | ZERO };
	bool is_loop = test & TEST_LOOP;

	if (test >= TEST_CX)
		return ((value - is_loop) << (-(test & ~TEST_LOOP) & 63) != 0) == is_loop;
	value = (value & (LESS - 1)) | (!(value & SIGN) != !(value & OVERFLOW) ? LESS : 0);
	return ((value & flags[test >> 1]) != 0) != (test & 1);
}

/* A jump to the start has the distance to its own end, negated, as its last one or four bytes. */
static bool may_jump_to_start(struct span code)
{
	code.big_endian = false;
	for (size_t end = 2; end <= 128 && end <= code.size; end++) {
		uint8_t opcode = code.bytes[end - 2];

		if (code.bytes[end - 1] == (uint8_t)-end &&
		    (opcode >> 4 == 7 || opcode >> 2 == LOOP >> 2 || opcode == 0xeb))
			return true;
	}
	/* Byte 1 of a 32-bit distance is the same for 256 places in a row, so memchr finds it. */
	for (size_t at = 2; at + 3 <= code.size;) {
		size_t block = (at + 2) / 256, stop = 256 * block + 254;
		const uint8_t *found;
		uint8_t opcode;

		stop = stop < code.size ? stop : code.size;
		found = memchr(code.bytes + at, (uint8_t)~block, stop - at);
		if (!found) {
			at = stop;
			continue;
		}
		at = (size_t)(found - code.bytes) + 1;
		opcode = found[-2];
		if (span_u32(code, at - 2) == (uint32_t) - (at + 2) &&
		    (opcode >> 4 == 8 || opcode == 0xe9 || opcode == 0xf8))
			return true;
	}
	return false;
}

static void each_possible_call(const struct elf *elf, struct span code, uint64_t address,
			       call_visitor *visit, void *context)
{
	enum { THROUGH_RELATIVE_WORD = 0x15 }; /* the ModRM byte of call *DISTANCE(%rip) */
	bool is_64_bit = elf->machine == EM_X86_64;

	code.big_endian = false;
	for (size_t at = 0; at + 5 <= code.size; at++) {
		bool is_direct = code.bytes[at] == CALL;

		if (!is_direct && !(is_64_bit && code.bytes[at] == GROUP_5 &&
				    code.bytes[at + 1] == THROUGH_RELATIVE_WORD))
			continue;

		size_t end = at + (is_direct ? 5 : 6);
		uint64_t place = address + end + (uint64_t)(int32_t)span_u32(code, end - 4);

		if (is_direct)
			visit(address + at, is_64_bit ? place : (uint32_t)place, 0, context);
		else
			visit(address + at, 0, place, context);
	}
}

/* The distance is tested first, since it seldom fits. */
static void each_possible_jump(struct span code, uint64_t address, struct address_range targets,
			       jump_visitor *visit, void *context)
{
	enum { JUMP = 0xe9, SHORT_JUMP = 0xeb, XBEGIN_MODRM = 0xf8, SHORT_REACH = 128 };
	uint64_t lowest = targets.lowest - address, width = targets.highest - targets.lowest;

	code.big_endian = false;
	for (size_t end = 5; end <= code.size; end++) {
		uint64_t place = end + (uint64_t)(int32_t)span_u32(code, end - 4);
		uint8_t opcode = code.bytes[end - 5];

		if (place - lowest <= width &&
		    (opcode == CALL || opcode == JUMP ||
		     (opcode >> 4 == 8 && span_u8(code, end - 6) == 0x0f) ||
		     (opcode == XBEGIN_MODRM && span_u8(code, end - 6) == STORE_CONSTANT)))
			visit(address + end - 5, address + place, context);
	}
	for (uint64_t end = targets.lowest > address + 2 + SHORT_REACH ? lowest - SHORT_REACH : 2;
	     end <= code.size && address + end <= targets.highest + SHORT_REACH; end++) {
		uint64_t place = end + (uint64_t)(int8_t)code.bytes[end - 1];
		uint8_t opcode = code.bytes[end - 2];

		if (place - lowest <= width &&
		    (opcode >> 4 == 7 || opcode >> 2 == LOOP >> 2 || opcode == SHORT_JUMP))
			visit(address + end - 2, address + place, context);
	}
}

const struct decoder x86_decoder = {
	.decode = decode,
	.is_taken = is_taken,
	.may_jump_to_start = may_jump_to_start,
	.each_possible_call = each_possible_call,
	.each_possible_jump = each_possible_jump,
	.jump_operand = x86_jump_operand,
	.rewind_operand = x86_rewind_operand,
};
