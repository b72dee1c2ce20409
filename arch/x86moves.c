/* The effect of one x86 instruction on the state of prologue.h. */
#include "arch/prologue.h"
#include "arch/x86.h"
#include "arch/x86decode.h"
#include "support/memory.h"

enum arithmetic { ADD, OR, AND = 4, SUB, CMP = 7 };
enum { PUSH = 0x50, MOVSXD = 0x63, MOVE_CONSTANT = 0xb0 };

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
	{ X86_MAP_0F, "\xb6\xb7\xbe\xbf", LOADS }, /* movzx, movsx */
	{ X86_MAP_0F, "\x11\x13\x29\x7e\x7f\xd6", STORES_FLOAT },
	/* Loads and xor of vector registers, endbr and the long nop */
	{ X86_MAP_0F, "\x10\x28\x57\x6e\x6f\xef\x1e\x1f", HAS_NO_EFFECT },
};

/* DWARF's numbers of x86-64's first registers, in the order that instructions encode them. */
static const unsigned dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

/* Without a REX prefix, the byte registers 4 to 7 are %ah, %ch, %dh and %bh. */
static int64_t slot_of(const struct prologue *prologue, unsigned number, bool is_old_byte)
{
	unsigned slot = IN_REGISTER;

	if (is_old_byte && number > 3) {
		number -= 4;
		slot += BYTE;
	}
	return slot + (prologue->sp != X86_SP && number < COUNT_OF(dwarf_numbers)
			       ? dwarf_numbers[number]
			       : number);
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

	if (opcode >> 3 == PUSH >> 3)
		return PUSHES;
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
	if (!call->immediate && next.opcode >> 3 == POP >> 3)
		return next.opcode & 7;
	if (next.opcode == ADD_TO_AX)
		return X86_AX;
	return next.opcode == WITH_LONG_CONSTANT && next.reg == ADD && !next.is_memory &&
			       next.base != X86_SP
		       ? next.base
		       : X86_NO_REGISTER;
}

unsigned x86_follow_move(struct prologue *prologue, struct span code)
{
	struct x86_instruction instruction;
	bool is_64_bit = prologue->sp != X86_SP;

	x86_decode(&instruction, code, is_64_bit);

	enum action action = action_of(&instruction);
	int size = instruction.rex & X86_REX_W ? 8 : instruction.prefixes & X86_SIZE_PREFIX ? 2 : 4;

	if (action == STORES_FLOAT || instruction.opcode == MOVSXD)
		size = 4;
	else if (instruction.opcode % 2 == 0)
		size = 1;
	else if (instruction.opcode > X86_MAP_0F)
		size = 2;

	bool is_old_byte = size == 1 && !instruction.rex;
	int64_t own =
		slot_of(prologue, instruction.reg, is_old_byte && instruction.opcode < X86_MAP_0F);
	int64_t to = slot_of(prologue, instruction.base, is_old_byte && !instruction.is_memory);
	int64_t sp = IN_REGISTER + prologue->sp, value = DATUM_UNKNOWN;
	unsigned operation = instruction.reg & 7;

	if (instruction.is_memory)
		to = instruction.base != X86_NO_REGISTER && instruction.index == X86_NO_REGISTER
			     ? prologue_sum(prologue, to, instruction.displacement)
			     : DATUM_UNKNOWN;
	if (instruction.encoding || action == NOT_UNDERSTOOD || (action == CALLS && is_64_bit))
		return 0;
	if (action == STORES) {
		value = prologue_get(prologue, own, size);
	} else if (action == LOADS || action == TAKES_ADDRESS || action == OVERWRITES_REGISTER) {
		if (action != OVERWRITES_REGISTER)
			value = action == TAKES_ADDRESS ? to : prologue_get(prologue, to, size);
		to = own;
	} else if (action == PUSHES) { /* it saves a register, or only makes room */
		size = is_64_bit ? 8 : 4;
		to = sp;
		value = prologue_sum(prologue, sp, -size);
	} else if (action == STORES_FLOAT) {
		value = DATUM_FLOAT;
	} else if (action == CALLS) { /* i386 gets its own address by a call, and perhaps a pop */
		unsigned own_address = address_register(&instruction, code);

		for (unsigned number = X86_AX; number < 8; number++)
			if (own_address == X86_NO_REGISTER ? number <= X86_DX
							   : number == own_address)
				prologue_put(prologue, IN_REGISTER + number, 4, DATUM_UNKNOWN);
		return instruction.length + !instruction.immediate;
	} else if (action == HAS_NO_EFFECT ||
		   (action == APPLIES_CONSTANT &&
		    (operation == CMP ||
		     (operation == AND && size == 1 && instruction.immediate == 1)))) {
		return instruction.length; /* "and $1" leaves a bool as it is */
	} else if (action == APPLIES_CONSTANT && to == sp) {
		value = operation == AND ? DATUM_ALIGNED
					 : prologue_sum(prologue, sp,
							(operation == SUB ? -1LL : 1LL) *
								instruction.immediate);
	}
	prologue_put(prologue, to, size, value);
	return instruction.length;
}
