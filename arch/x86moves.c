#include "arch/prologue.h"
#include "arch/x86decode.h"

enum arithmetic { ADD, OR, AND = 4, SUB, CMP = 7 };
enum { PUSH = 0x50, MOVSXD = 0x63, MOVE_CONSTANT = 0xb0, DWARF_ORDER = 0x54673120 };

/*
 * Opcodes, of the second map from SECOND_MAP on, and what each does. s: stores its register.
 * l: loads it. a: takes an address. g: arithmetic with a constant. o: overwrites its operand.
 * f: the same, with a float. r: overwrites its register. p: a push.
 * c: a call. -: nothing that matters.
 */
enum { SECOND_MAP = 18 };
static const char *const opcodes =
	"\x88\x89\x8a\x8b\x63\x8d\x80\x81\x83\xc6\xc7\xc0\xc1\xd1\x84\x85\x90\xe8"
	"\xb6\xb7\xbe\xbf\x11\x13\x29\x7e\x7f\xd6\x10\x28\x57\x6e\x6f\xef\x1e\x1f";
static const char *const actions = "sslllagggooooo---c"
				   "llllffffff--------";

/* Without a REX prefix, the bytes 4 to 7 are the second ones of 0 to 3. */
static int64_t slot_of(const struct prologue *prologue, unsigned number, bool is_old_byte)
{
	unsigned slot = IN_REGISTER;

	if (is_old_byte && number > 3) {
		number -= 4;
		slot += BYTE;
	}
	return slot + (prologue->sp != X86_SP && number < 8
			       ? (unsigned)DWARF_ORDER >> 4 * number & 7
			       : number);
}

/* Gives what is not in the table the shape of something that is. */
static int action_of(struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode;
	const char *found = memchr(opcodes + (opcode >= X86_MAP_0F ? SECOND_MAP : 0),
				   (uint8_t)opcode, SECOND_MAP);

	if (opcode >> 3 == PUSH >> 3)
		return 'p';
	if (opcode >> 4 == MOVE_CONSTANT >> 4) {
		instruction->base =
			(uint8_t)((opcode & 7) | (instruction->rex & X86_REX_B ? 8U : 0));
		instruction->opcode >>= 3; /* whose lowest bit then tells bytes apart */
		return 'o';
	}
	if (opcode >= 0x40 || (opcode & 6) == 6)
		return found && opcode < X86_MAP_0F38 ? actions[found - opcodes] : 0;
	if (opcode & 4) {
		instruction->base = X86_AX;
		instruction->reg = (uint8_t)(opcode >> 3);
		return 'g';
	}
	return opcode >> 3 == CMP ? '-' : opcode & 2 ? 'r' : 'o';
}

/* The one register that a call sets if a pop or the sum for the GOT follows; or X86_NO_REGISTER. */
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

	int action = action_of(&instruction);
	int size = instruction.rex & X86_REX_W ? 8 : instruction.prefixes & X86_SIZE_PREFIX ? 2 : 4;

	if (action == 'f' || instruction.opcode == MOVSXD)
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
	if (instruction.encoding || !action || (action == 'c' && is_64_bit))
		return 0;
	if (action == 's') {
		value = prologue_get(prologue, own, size);
	} else if (action == 'l' || action == 'a' || action == 'r') {
		if (action != 'r')
			value = action == 'a' ? to : prologue_get(prologue, to, size);
		to = own;
	} else if (action == 'p') { /* it saves a register, or only makes room */
		size = is_64_bit ? 8 : 4;
		value = prologue_sum(prologue, to = sp, -size);
	} else if (action == 'f') {
		value = DATUM_FLOAT;
	} else if (action == 'c') { /* i386 learns its own address so, perhaps with a pop */
		unsigned own_address = address_register(&instruction, code);

		for (unsigned number = X86_AX; number < 8; number++)
			if (own_address == X86_NO_REGISTER ? number <= X86_DX
							   : number == own_address)
				prologue_put(prologue, IN_REGISTER + number, 4, DATUM_UNKNOWN);
		return instruction.length + !instruction.immediate;
	} else if (action == '-' ||
		   (action == 'g' && (operation == CMP || (operation == AND && size == 1 &&
							   instruction.immediate == 1)))) {
		return instruction.length; /* the last changes no bool */
	} else if (action == 'g' && to == sp) {
		value = operation == AND ? DATUM_ALIGNED
					 : prologue_sum(prologue, sp,
							(operation == SUB ? -1LL : 1LL) *
								instruction.immediate);
	}
	prologue_put(prologue, to, size, value);
	return instruction.length;
}
