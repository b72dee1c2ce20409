/* The effect of one x86 instruction on the state of prologue.h. */
#include "arch/prologue.h"
#include "arch/x86.h"
#include "arch/x86decode.h"
#include "arch/x86opcodes.h"
#include "support/memory.h"

enum arithmetic { ADD, OR, AND = 4, SUB, CMP = 7 };
enum { PUSH = 0x50, MOVSXD = 0x63, MOVE_CONSTANT = 0xb0, CALL = 0xe8, GROUP_5 = 0xff };
enum { GROUP_5_CALL = 2, GROUP_5_PUSH = 6, X87 = 0xd8, SHORT_VEX = 0xc5, X86_DI = 7 };

/* By DWARF's numbers for x86-64: %rax alone; and also %rdx, %rcx, %rsi, %rdi and %r8 to %r11. */
enum { CHANGED_BY_HOOK = 0x1, CHANGED_BY_CALL = 0xf37, R10 = 10 };

/* What an instruction does. "Register" and "operand" are ModRM's reg and r/m. */
enum action {
	NOT_UNDERSTOOD,
	HAS_NO_EFFECT, /* on the registers and slots that are followed */
	STORES,        /* its register to its operand */
	LOADS,
	TAKES_ADDRESS,
	APPLIES_CONSTANT, /* to its operand, by arithmetic */
	OVERWRITES_OPERAND,
	OVERWRITES_REGISTER,
	STORES_FLOAT,
	PUSHES,
	CALLS,
};

static const struct {
	unsigned map;
	const char *opcodes;
	enum action action;
} actions[] = {
	{ 0, "\x88\x89", STORES },
	{ 0, "\x8a\x8b\x63", LOADS },
	{ 0, "\x8d", TAKES_ADDRESS },
	{ 0, "\x80\x81\x83", APPLIES_CONSTANT },
	{ 0, "\xc6\xc7\xc0\xc1\xd1", OVERWRITES_OPERAND }, /* mov of a constant, and shifts */
	{ 0, "\x84\x85\x90", HAS_NO_EFFECT },              /* test, nop */
	{ 0, "\xe8", CALLS },
	{ 0, "\x68\x6a", PUSHES },
	{ X86_MAP_0F, "\x95", OVERWRITES_OPERAND }, /* setne, which makes a bool */
	{ X86_MAP_0F, "\xb6\xb7\xbe\xbf", LOADS },  /* movzx, movsx */
	{ X86_MAP_0F, "\x11\x13\x29\x7e\x7f\xd6", STORES_FLOAT },
	/* Loads, conversions and xor of vector registers, endbr and the long nop */
	{ X86_MAP_0F, "\x10\x28\x57\x5a\x6e\x6f\xef\x1e\x1f", HAS_NO_EFFECT },
};

/* Without a REX prefix, the byte registers 4 to 7 are %ah, %ch, %dh and %bh. */
static int64_t slot_of(const struct prologue *prologue, unsigned number, bool is_old_byte)
{
	unsigned slot = IN_REGISTER;

	if (is_old_byte && number > 3) {
		number -= 4;
		slot += BYTE;
	}
	return slot + x86_dwarf_number(number, prologue->sp != X86_SP);
}

static enum action listed_action(unsigned opcode)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (x86_is_among(opcode - actions[i].map, actions[i].opcodes))
			return actions[i].action;
	return NOT_UNDERSTOOD;
}

/* Also rewrites an instruction that has no ModRM byte into the form that has one. */
static enum action action_of(struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode;

	if (opcode >> 3 == PUSH >> 3 || (opcode == GROUP_5 && instruction->reg == GROUP_5_PUSH))
		return PUSHES;
	if (opcode == GROUP_5 && instruction->reg == GROUP_5_CALL)
		return CALLS;
	/* Of x87's moves, the odd opcodes, each kind with bit 1 set is a store or much like one. */
	if (opcode >> 3 == X87 >> 3 && opcode % 2 && instruction->is_memory)
		return instruction->reg & 2 ? STORES_FLOAT : HAS_NO_EFFECT;
	if (opcode >> 4 == MOVE_CONSTANT >> 4) {
		instruction->base =
			(uint8_t)((opcode & 7) | (instruction->rex & X86_REX_B ? 8U : 0));
		instruction->opcode >>= 3; /* now bit 0 is clear for a byte, as in other opcodes */
		return OVERWRITES_OPERAND;
	}
	if (opcode >= 0x40 || (opcode & 6) == 6)
		return listed_action(opcode);
	if (opcode & 4) {
		instruction->base = X86_AX;
		instruction->reg = (uint8_t)(opcode >> 3);
		return APPLIES_CONSTANT;
	}
	return opcode >> 3 == CMP ? HAS_NO_EFFECT
	       : opcode & 2       ? OVERWRITES_REGISTER
				  : OVERWRITES_OPERAND;
}

/*
 * i386 code gets its own address by a call, followed by a pop or by an add that gives the GOT.
 * Returns the register that receives the address, or X86_NO_REGISTER for any other call.
 */
static unsigned address_register(const struct x86_instruction *call, struct span code)
{
	enum { POP = 0x58, ADD_TO_AX = 0x05, WITH_LONG_CONSTANT = 0x81 };
	struct x86_instruction next;

	x86_decode(&next, span_from(code, call->length), false);
	if (call->opcode != CALL)
		return X86_NO_REGISTER;
	if (!call->immediate && next.opcode >> 3 == POP >> 3)
		return next.opcode & 7;
	if (next.opcode == ADD_TO_AX)
		return X86_AX;
	return next.opcode == WITH_LONG_CONSTANT && next.reg == ADD && !next.is_memory &&
			       next.base != X86_SP
		       ? next.base
		       : X86_NO_REGISTER;
}

/*
 * Whether the code after a call stores %rdi before it writes that. Then the callee is a hook such
 * as mcount(), which the compiler knows to keep the arguments.
 */
static bool relies_on_argument(struct span code)
{
	enum { MAX_INSTRUCTIONS = 24 };
	struct x86_instruction next;
	struct x86_effect effect;

	for (unsigned count = 0; count < MAX_INSTRUCTIONS; count++) {
		x86_decode(&next, code, true);
		if (!x86_look_up(&next, code, true, &effect) || effect.written >> X86_DI & 1)
			return false;

		enum action action = action_of(&next);

		if (action == STORES && next.reg == X86_DI && (next.rex || next.opcode % 2))
			return true;
		if (action == NOT_UNDERSTOOD || action == CALLS)
			return false;
		code = span_from(code, next.length);
	}
	return false;
}

static unsigned follow_call(struct prologue *prologue, const struct x86_instruction *call,
			    struct span code)
{
	if (prologue->sp != X86_SP) {
		bool is_hook = relies_on_argument(span_from(code, call->length));

		return prologue_call(prologue, is_hook ? CHANGED_BY_HOOK : CHANGED_BY_CALL)
			       ? call->length
			       : 0;
	}

	/* i386 gets its own address by a call, and perhaps a pop. */
	unsigned own_address = address_register(call, code);

	for (unsigned number = X86_AX; number < 8; number++)
		if (own_address == X86_NO_REGISTER ? number <= X86_DX : number == own_address)
			prologue_put(prologue, IN_REGISTER + number, 4, DATUM_UNKNOWN);
	return call->length + (call->opcode == CALL && !call->immediate);
}

static bool is_on_registers(const struct x86_instruction *instruction, unsigned opcode,
			    unsigned base)
{
	return instruction->opcode == opcode && !instruction->is_memory &&
	       instruction->base == base && instruction->is_word_size;
}

/* Follows a sequence of instructions that must be taken together. Gives its length, or 0. */
static unsigned follow_idiom(struct prologue *prologue, struct span code, bool is_64_bit)
{
	enum { SUBTRACT = 0x29, COMPARE = 0x39, JE = 0x74, JNE = 0x75, TEST_AL = 0xc084 };
	enum { TO_LONG_BRANCH = X86_MAP_0F + 0x10, MOVE_TO_AX = 0xb8 };
	struct x86_instruction first, second, third;

	x86_decode(&first, code, is_64_bit);
	x86_decode(&second, span_from(code, first.length), is_64_bit);
	x86_decode(&third, span_from(code, first.length + second.length), is_64_bit);

	unsigned length = first.length + second.length;
	unsigned branch =
		second.opcode > X86_MAP_0F ? second.opcode - TO_LONG_BRANCH : second.opcode;

	/* A variadic function saves the float registers if it was passed any. */
	if (is_64_bit && span_u16(code, 0) == TEST_AL && branch == JE)
		return length;
	/* A loop touches each page of a frame, until the stack pointer is down to a register. */
	if (is_on_registers(&first, COMPARE, X86_SP) && branch == JNE && second.immediate < 0) {
		prologue_probe_stack(
			prologue, prologue_sum(prologue, slot_of(prologue, first.reg, false), 0));
		return length;
	}
	/* Before release 1.67, Rust has a function do that, and passes it the size. */
	if (first.opcode == MOVE_TO_AX && !first.rex && second.opcode == CALL &&
	    is_on_registers(&third, SUBTRACT, X86_SP) && third.reg == X86_AX) {
		prologue_put(prologue, IN_REGISTER + X86_AX, 8, DATUM_UNKNOWN);
		prologue_probe_stack(prologue, prologue_sum(prologue, IN_REGISTER + prologue->sp,
							    -(int64_t)first.immediate));
		return length + third.length;
	}
	return 0;
}

/* "and $1" leaves a bool as it is, and "or $0" only touches a page. */
static bool changes_nothing(const struct x86_instruction *instruction, int size)
{
	unsigned operation = instruction->reg & 7;

	return operation == CMP || (operation == OR && !instruction->immediate) ||
	       (operation == AND && size == 1 && instruction->immediate == 1);
}

/* What a register holds after arithmetic with a constant. */
static int64_t with_constant(struct prologue *prologue, const struct x86_instruction *instruction,
			     int64_t slot)
{
	unsigned operation = instruction->reg & 7;

	if (operation == AND && slot == IN_REGISTER + prologue->sp)
		return DATUM_ALIGNED;
	if (!instruction->is_word_size || (operation != ADD && operation != SUB))
		return DATUM_UNKNOWN;
	return prologue_sum(prologue, slot,
			    (operation == SUB ? -1LL : 1LL) * instruction->immediate);
}

unsigned x86_follow_move(struct prologue *prologue, struct span code)
{
	struct x86_instruction instruction;
	bool is_64_bit = prologue->sp != X86_SP;
	unsigned idiom_length = follow_idiom(prologue, code, is_64_bit);

	if (idiom_length)
		return idiom_length;
	x86_decode(&instruction, code, is_64_bit);

	enum action action = action_of(&instruction);
	int size = instruction.rex & X86_REX_W ? 8 : instruction.prefixes & X86_SIZE_PREFIX ? 2 : 4;

	if (action == STORES_FLOAT || instruction.opcode == MOVSXD)
		size = 4;
	else if (instruction.opcode % 2 == 0 ||
		 (action == OVERWRITES_OPERAND && instruction.opcode > X86_MAP_0F))
		size = 1;
	else if (instruction.opcode > X86_MAP_0F)
		size = 2;

	bool is_old_byte = size == 1 && !instruction.rex;
	int64_t own =
		slot_of(prologue, instruction.reg, is_old_byte && instruction.opcode < X86_MAP_0F);
	int64_t to = slot_of(prologue, instruction.base, is_old_byte && !instruction.is_memory);
	int64_t sp = IN_REGISTER + prologue->sp, value = DATUM_UNKNOWN;

	if (instruction.is_memory)
		to = instruction.base != X86_NO_REGISTER && instruction.index == X86_NO_REGISTER
			     ? prologue_sum(prologue, to, instruction.displacement)
			     : DATUM_UNKNOWN;
	/* A longer vector prefix has bits of the base register, which are not decoded. */
	if (action == NOT_UNDERSTOOD || (instruction.encoding && span_u8(code, 0) != SHORT_VEX))
		return 0;
	if (action == CALLS)
		return follow_call(prologue, &instruction, code);
	if (action == HAS_NO_EFFECT ||
	    (action == APPLIES_CONSTANT && changes_nothing(&instruction, size)))
		return instruction.length;
	if (action == STORES) {
		value = prologue_get(prologue, own, size);
	} else if (action == LOADS || action == TAKES_ADDRESS || action == OVERWRITES_REGISTER) {
		if (action != OVERWRITES_REGISTER)
			value = action == TAKES_ADDRESS ? to : prologue_get(prologue, to, size);
		to = own;
	} else if (action == PUSHES) {
		/* Pushes that save registers or make room come before those of arguments. */
		prologue->has_begun |= prologue->has_room || instruction.opcode >> 3 != PUSH >> 3;
		size = is_64_bit ? 8 : 4;
		to = sp;
		value = prologue_sum(prologue, sp, -size);
	} else if (action == STORES_FLOAT) {
		value = DATUM_FLOAT;
	} else if (action == APPLIES_CONSTANT && !instruction.is_memory) {
		value = with_constant(prologue, &instruction, to);
		prologue->has_room |= to == sp;
	}

	bool had_escaped = prologue->has_escaped;

	prologue_put(prologue, to, size, value);
	/* gcc keeps the unaligned stack pointer in %r10, which passes no argument. */
	if (to == IN_REGISTER + R10)
		prologue->has_escaped = had_escaped;
	return instruction.length;
}
