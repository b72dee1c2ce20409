#include "arch/prologue.h"
#include "arch/x86decode.h"

enum { GROUP_ADD = 0, GROUP_AND = 4, GROUP_SUB = 5, GROUP_CMP = 7 }; /* in ModRM's register field */
enum { PUSH = 0x50, AND_AL = 0x24, LEA = 0x8d, MOVE_CONSTANT = 0xb0, MOVSXD = 0x63, CALL = 0xe8 };

/* Opcodes of the first map. In all but the last the lowest bit is clear for bytes. */
#define STORES "\x88\x89"
#define LOADS "\x8a\x8b\x63"
#define GROUPS "\x80\x81\x83"
#define OVERWRITING "\xc6\xc7\xc0\xc1\xd1"
#define HARMLESS "\x84\x85\x90"

/* And of the second. */
#define EXTENDING "\xb6\xb7\xbe\xbf"
#define FLOAT_STORES "\x11\x13\x29\x7e\x7f\xd6"
#define FLOAT_OR_NOP "\x10\x28\x57\x6e\x6f\xef\x1e\x1f"

struct x86_move {
	struct prologue *prologue;
	struct x86_instruction instruction;
	struct datum address;
	unsigned size;
	bool is_64_bit;
};

/* DWARF's number. Without a REX prefix, the bytes 4 to 7 are the second ones of 0 to 3. */
static unsigned number_of(const struct x86_move *move, unsigned number, unsigned size)
{
	if (size == 1 && !move->instruction.rex)
		number &= 3;
	return move->is_64_bit && number < 8 ? 0x54673120 >> 4 * number & 7 : number;
}

static struct datum get(const struct x86_move *move, unsigned number)
{
	return move->size == 1 && !move->instruction.rex && number > 3
		       ? UNKNOWN_DATUM
		       : move->prologue->now[number_of(move, number, move->size)];
}

static void set(const struct x86_move *move, unsigned number, struct datum value, unsigned size)
{
	unsigned own = number_of(move, number, size);

	prologue_set(move->prologue, own, own == number_of(move, number, 0) ? value : UNKNOWN_DATUM,
		     move->size);
}

static struct datum get_operand(const struct x86_move *move)
{
	return move->instruction.is_memory
		       ? prologue_load(move->prologue, move->address, move->size)
		       : get(move, move->instruction.base);
}

static void set_operand(const struct x86_move *move, struct datum value)
{
	if (move->instruction.is_memory)
		prologue_store(move->prologue, move->address, move->size, value);
	else
		set(move, move->instruction.base, value, move->size);
}

static void follow_group(const struct x86_move *move, unsigned operation)
{
	int32_t constant = move->instruction.immediate;
	struct datum value = get_operand(move);
	bool is_stack = !move->instruction.is_memory && move->instruction.base == X86_SP;

	if (operation == GROUP_CMP)
		return;
	if (is_stack && (operation == GROUP_ADD || operation == GROUP_SUB))
		value.offset = (int32_t)((int64_t)value.offset +
					 (operation ? -(int64_t)constant : constant));
	else if (is_stack && operation == GROUP_AND)
		value = (struct datum){ 0, DATUM_ALIGNED, 8 };
	else if (operation != GROUP_AND || constant != 1 || move->size != 1) /* as for a bool */
		value = UNKNOWN_DATUM;
	set_operand(move, value);
}

static bool follow_second_map(struct x86_move *move, uint8_t first_byte)
{
	const struct x86_instruction *instruction = &move->instruction;
	unsigned opcode = instruction->opcode - X86_MAP_0F;

	if (x86_is_among(opcode, EXTENDING)) {
		move->size = 1 + opcode % 2;
		set(move, instruction->reg, get_operand(move), 0);
	} else if (x86_is_among(opcode, FLOAT_STORES) && instruction->is_memory) {
		if (instruction->prefixes & X86_REPEAT_PREFIX && opcode == 0x7e)
			return true; /* a load after all */
		if (opcode == 0x11 && instruction->prefixes & X86_REPEAT_PREFIX)
			move->size = first_byte == 0xf3 ? 4 : 8;
		else
			move->size = opcode == 0x7e ? 4 : opcode == 0xd6 || opcode == 0x13 ? 8 : 16;
		set_operand(move, (struct datum){ .source = DATUM_FLOAT });
	} else {
		return x86_is_among(opcode, FLOAT_OR_NOP);
	}
	return true;
}

unsigned x86_follow_move(struct prologue *prologue, const struct span *code)
{
	struct x86_move move = { prologue, .address = UNKNOWN_DATUM,
				 .is_64_bit = prologue->elf->machine == EM_X86_64 };
	struct x86_instruction *instruction = &move.instruction;
	unsigned opcode;

	x86_decode(instruction, *code, move.is_64_bit);
	opcode = instruction->opcode;
	move.size = instruction->rex & X86_REX_W              ? 8
		    : instruction->prefixes & X86_SIZE_PREFIX ? 2
							      : 4;
	if (opcode % 2 == 0)
		move.size = 1;
	if (instruction->base != X86_NO_REGISTER && instruction->index == X86_NO_REGISTER)
		move.address = prologue_sum(prologue, number_of(&move, instruction->base, 0),
					    instruction->displacement);

	if (instruction->encoding || !code->size) {
		return 0;
	} else if (opcode >= X86_MAP_0F) {
		return follow_second_map(&move, code->bytes[0]) ? instruction->length : 0;
	} else if (opcode >> 3 == PUSH >> 3) { /* it saves a register, or only makes room */
		prologue_set(prologue, prologue->sp,
			     prologue_sum(prologue, prologue->sp, move.is_64_bit ? -8 : -4), 8);
	} else if (x86_is_among(opcode, STORES)) {
		set_operand(&move, get(&move, instruction->reg));
	} else if (x86_is_among(opcode, LOADS) && instruction->reg != X86_NO_REGISTER) {
		if (opcode == MOVSXD)
			move.size = 4;
		set(&move, instruction->reg, get_operand(&move), move.size);
	} else if (opcode == LEA) {
		set(&move, instruction->reg, move.address, 0);
	} else if (x86_is_among(opcode, GROUPS)) {
		follow_group(&move, instruction->reg & 7);
	} else if (opcode == AND_AL) {
		instruction->base = X86_AX;
		follow_group(&move, GROUP_AND);
	} else if (opcode >> 4 == MOVE_CONSTANT >> 4) {
		move.size = opcode & 8 ? 4 : 1;
		set(&move, (opcode & 7) | (instruction->rex & X86_REX_B) << 3, UNKNOWN_DATUM,
		    move.size);
	} else if (opcode < 0x40 && !(opcode & 4)) { /* arithmetic, in either direction */
		get_operand(&move);
		if (opcode >> 3 == GROUP_CMP)
			return instruction->length;
		if (opcode & 2)
			set(&move, instruction->reg, UNKNOWN_DATUM, move.size);
		else
			set_operand(&move, UNKNOWN_DATUM);
	} else if (x86_is_among(opcode, OVERWRITING)) {
		set_operand(&move, UNKNOWN_DATUM);
	} else if (!x86_is_among(opcode, HARMLESS)) {
		return 0;
	}
	return instruction->length;
}
