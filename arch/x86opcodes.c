#include "arch/x86opcodes.h"

#include "support/memory.h"

enum { ALL_REGISTERS = 0xffff };

/*
 * The one-byte map, then 0F. What each opcode writes:
 *   .  no general register       a  %ax                         *  any
 *   r  ModRM's register          m  ModRM's other operand       x  both, and %ax
 *   o  the register in the opcode's low bits                    R, M, O, X  the same, of bytes
 * Or else it is:
 *   !  odd                       6  odd, and gone from 64-bit code          #  undefined
 */
static const char classes[] = "MmRraa66MmRraa6#"
			      "MmRraa66MmRraa66"
			      "MmRraa#6MmRraa#6"
			      "MmRraa#6......#6"
			      "oooooooooooooooo"
			      "........oooooooo"
			      "666r####.r.r!!!!"
			      "................"
			      "Mm6m..XxMmRr!r!m"
			      "********aa6...aa"
			      "aa..****..**!!**"
			      "OOOOOOOOoooooooo"
			      "Mm..66Mm!*!!.*6!"
			      "MmMm66#!.......a"
			      "!!*.!!!!*.6.!!!!"
			      "#!##.!Mm..!!..Mm"

			      "!*!!#*!!!!#.#.!!"
			      "..............m."
			      "!!!!####....rr.."
			      "!*!***#!########"
			      "rrrrrrrrrrrrrrrr"
			      "r..............."
			      "................"
			      "........**##..m."
			      "................"
			      "MMMMMMMMMMMMMMMM"
			      "!!*.mm**!!!mmm*r"
			      "Xx!m!!rrr.mmrrrr"
			      "Xx...r.*oooooooo"
			      ".......r........"
			      "................"
			      "................";

/* Opcodes that ModRM's register field completes. A mask has a bit for each value. */
static const struct group {
	uint16_t opcode; /* ascending */
	uint8_t with_memory, with_register, odd;
} groups[] = {
	{ 0x8c, 0x3f, 0x3f, 0 },       { 0x8d, 0xff, 0, 0 },
	{ 0x8e, 0x3d, 0x3d, 0 },       { 0x8f, 0x01, 0x01, 0 },
	{ 0xc0, 0xff, 0xff, 0x4c },    { 0xc1, 0xff, 0xff, 0x40 },
	{ 0xc6, 0x01, 0x81, 0 },       { 0xc7, 0x01, 0x81, 0 },
	{ 0xd0, 0xff, 0xff, 0x4c },    { 0xd1, 0xff, 0xff, 0x40 },
	{ 0xd2, 0xff, 0xff, 0x4c },    { 0xd3, 0xff, 0xff, 0x4c },
	{ 0xd9, 0xfd, 0xf7, 0 },       { 0xda, 0xff, 0x2f, 0 },
	{ 0xdb, 0xaf, 0x7f, 0 },       { 0xdc, 0xff, 0xf3, 0 },
	{ 0xdd, 0xdf, 0x3d, 0x50 },    { 0xde, 0xff, 0xfb, 0 },
	{ 0xdf, 0xff, 0x71, 0 },       { 0xf6, 0xff, 0xff, 0x02 },
	{ 0xf7, 0xff, 0xff, 0x02 },    { 0xfe, 0x03, 0x03, 0 },
	{ 0xff, 0x7f, 0x57, 0x28 },    { 0x100, 0x3f, 0x3f, 0 },
	{ 0x171, 0, 0x54, 0 },         { 0x172, 0, 0x54, 0 },
	{ 0x173, 0, 0xcc, 0 },         { 0x1b2, 0xff, 0, 0 },
	{ 0x1b4, 0xff, 0, 0 },         { 0x1b5, 0xff, 0, 0 },
	{ 0x1ba, 0xf0, 0xf0, 0 },      { 0x1c7, 0xfa, 0xc0, 0 },
	{ UINT16_MAX, 0xff, 0xff, 0 }, /* any other */
};

/* The other maps, as pairs of a first and a last opcode. */
static struct span ranges_of(const struct x86_instruction *instruction)
{
	switch ((unsigned)instruction->encoding << 5 | instruction->opcode >> 8) {
	case X86_LEGACY << 5 | 2:
		return SPAN_OF(
			"\x00\x0b\x10\x10\x14\x15\x17\x17\x1c\x1e\x20\x25\x28\x2b\x30\x35\x37\x41\x80\x82"
			"\xc8\xcd\xcf\xcf\xd8\xd8\xdb\xdf\xf0\xf1\xf5\xf6\xf8\xfc");
	case X86_LEGACY << 5 | 3:
		return SPAN_OF(
			"\x08\x0f\x14\x17\x20\x22\x40\x42\x44\x44\x60\x63\xcc\xcc\xce\xcf\xdf\xdf\xf0\xf0");
	case X86_VEX << 5 | 1:
		return SPAN_OF(
			"\x10\x17\x28\x2f\x41\x42\x44\x47\x4a\x4b\x50\x77\x7c\x7f\x90\x93\x98\x99\xae\xae"
			"\xc2\xc2\xc4\xc6\xd0\xfe");
	case X86_VEX << 5 | 2:
		return SPAN_OF(
			"\x00\x0f\x13\x13\x16\x1a\x1c\x1e\x20\x25\x28\x41\x45\x47\x49\x49\x4b\x4b\x50\x53"
			"\x58\x5a\x5c\x5c\x5e\x5e\x6c\x6c\x72\x72\x78\x79\x8c\x8c\x8e\x8e\x90\x93\x96\x9f"
			"\xa6\xb1\xb4\xbf\xcb\xcd\xcf\xcf\xd2\xd3\xda\xef\xf2\xf3\xf5\xf7");
	case X86_VEX << 5 | 3:
		return SPAN_OF(
			"\x00\x02\x04\x06\x08\x0f\x14\x19\x1d\x1d\x20\x22\x30\x33\x38\x39\x40\x42\x44\x44"
			"\x46\x46\x48\x4c\x5c\x63\x68\x6f\x78\x7f\xce\xcf\xde\xdf\xf0\xf0");
	case X86_EVEX << 5 | 1:
		return SPAN_OF(
			"\x10\x17\x28\x2f\x51\x51\x54\x76\x78\x7b\x7e\x7f\xc2\xc2\xc4\xc6\xd1\xd6\xd8\xef"
			"\xf1\xf6\xf8\xfe");
	case X86_EVEX << 5 | 2:
		return SPAN_OF(
			"\x00\x00\x04\x04\x0b\x0d\x10\x16\x18\x2d\x30\x40\x42\x47\x4c\x55\x58\x5b\x62\x68"
			"\x70\x7f\x83\x83\x88\x8b\x8d\x8d\x8f\x93\x96\xa3\xa6\xaf\xb4\xbf"
			"\xc4\xc4\xc6\xc8\xca\xcd\xcf\xcf\xd2\xd3\xda\xda\xdc\xdf");
	case X86_EVEX << 5 | 3:
		return SPAN_OF(
			"\x00\x01\x03\x05\x08\x0b\x0f\x0f\x14\x1b\x1d\x23\x25\x27\x38\x3b\x3e\x3f\x42\x44"
			"\x50\x57\x66\x67\x70\x73\xc2\xc2\xce\xcf");
	case X86_EVEX << 5 | 5:
		return SPAN_OF(
			"\x10\x11\x18\x18\x1b\x1b\x1d\x1e\x2a\x2a\x2c\x2f\x51\x51\x58\x5f\x68\x6f\x74\x74"
			"\x78\x7e");
	case X86_EVEX << 5 | 6:
		return SPAN_OF(
			"\x13\x13\x2c\x2d\x42\x43\x4c\x4f\x56\x57\x96\x9f\xa6\xaf\xb6\xbf\xd6\xd7");
	case X86_XOP << 5 | 8:
		return SPAN_OF(
			"\x85\x87\x8e\x8f\x95\x97\x9e\x9f\xa2\xa3\xa6\xa6\xb6\xb6\xc0\xc3\xcc\xcf\xec\xef");
	case X86_XOP << 5 | 9:
		return SPAN_OF(
			"\x01\x02\x12\x12\x80\x83\x90\x9b\xc1\xc3\xc6\xc7\xcb\xcb\xd1\xd3\xd6\xd7\xdb\xdb"
			"\xe1\xe3");
	case X86_XOP << 5 | 10:
		return SPAN_OF("\x10\x10\x12\x12");
	default:
		return SPAN_OF("");
	}
}

/* 3DNow! keeps its opcode where others have an immediate. */
#define SUFFIXES_3DNOW \
	"\x0c\x0d\x1c\x1d\x8a\x8e\x90\x94\x96\x97\x9a\x9e\xa0\xa4\xa6\xa7\xaa\xae\xb0\xb4\xb6\xb7\xbb\xbf"

/* pause, string instructions, bnd and rep on branches, and the hints of lock elision. */
#define REPEATABLE_OPCODES \
	"\x86\x87\x88\x89\x90\xa4\xa5\xa6\xa7\xaa\xab\xae\xaf\xc2\xc3\xc6\xc7\xe8\xe9\xeb\xff"

/* In maps 1 and 5: conversions, moves and masks that end in a general register. */
#define VECTOR_TO_GENERAL "\x2c\x2d\x50\x6c\x6d\x78\x79\x7e\x93\xc5\xd7"

static char class_of(const struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode, byte = opcode & 0xff, map = opcode >> 8;

	if (!instruction->encoding && map < 2)
		return classes[opcode];
	/* Few of the rest write a general register, and their numbers are not decoded in full. */
	if (map == 1 || map == 5)
		return x86_is_among(byte, VECTOR_TO_GENERAL) ? '*' : '.';
	if (map == 3 && (byte >> 2 == 0x14 >> 2 || byte >> 2 == 0x60 >> 2))
		return '*';
	return byte >= 0xe0 || map > 8 ? '*' : '.';
}

static const struct group *group_of(const struct x86_instruction *instruction)
{
	const struct group *group = groups, *other = &groups[COUNT_OF(groups) - 1];

	if (instruction->encoding || instruction->reg == X86_NO_REGISTER)
		return other;
	while (group->opcode < instruction->opcode)
		group++;
	return group->opcode == instruction->opcode ? group : other;
}

static bool is_in_map(const struct x86_instruction *instruction)
{
	struct span ranges = ranges_of(instruction);
	uint8_t byte = (uint8_t)instruction->opcode;

	for (size_t i = 0; i < ranges.size; i += 2)
		if (byte >= ranges.bytes[i] && byte <= ranges.bytes[i + 1])
			return true;
	return false;
}

bool x86_is_defined(const struct x86_instruction *instruction, struct span code, bool is_64_bit)
{
	unsigned opcode = instruction->opcode, variant = instruction->reg & 7;
	const struct group *group = group_of(instruction);
	char class = class_of(instruction);

	if (instruction->encoding &&
	    (instruction->rex ||
	     instruction->prefixes & (X86_SIZE_PREFIX | X86_REPEAT_PREFIX | X86_LOCK_PREFIX)))
		return false;
	/* Only APX clears this bit. */
	if (instruction->encoding == X86_EVEX && !(span_u8(code, instruction->opcode_end - 3U) & 4))
		return false;
	if (instruction->encoding || opcode >= X86_MAP_0F38)
		return is_in_map(instruction);
	if (opcode == (X86_MAP_0F | 0x0f))
		return x86_is_among((uint8_t)instruction->immediate, SUFFIXES_3DNOW);
	if (opcode >> 1 == 0xc6 >> 1 && variant == 7) /* xabort, xbegin */
		return span_u8(code, instruction->opcode_end) == 0xf8;
	if (class == '#' || (is_64_bit && (class == '6' || opcode >> 4 == 4)))
		return false;
	return (instruction->is_memory ? group->with_memory : group->with_register) >> variant & 1;
}

static bool has_idle_prefix(const struct x86_instruction *instruction, char class, bool is_64_bit)
{
	unsigned opcode = instruction->opcode, prefixes = instruction->prefixes;
	unsigned idle_rex = instruction->scale ? 0 : X86_REX_X;

	if (instruction->reg == X86_NO_REGISTER)
		idle_rex |=
			class == 'o' || class == 'O' || opcode >> 4 == 5 || opcode >> 3 == 0x90 >> 3
				? X86_REX_R
				: X86_REX_R | X86_REX_B;
	if (instruction->rex & idle_rex)
		return true;
	if (prefixes & X86_LOCK_PREFIX)
		return !instruction->is_memory || !strchr("mMxX*", class);
	if (prefixes & X86_REPEAT_PREFIX && opcode < X86_MAP_0F && opcode >> 4 != 7 &&
	    !x86_is_among(opcode, REPEATABLE_OPCODES))
		return true;
	if (prefixes & X86_THREAD_PREFIX && !instruction->is_memory && opcode >> 4 != 0xa)
		return true;
	if (prefixes & X86_SIZE_PREFIX && class >= 'A' && class <= 'Z')
		return true;
	return prefixes & X86_ADDRESS_PREFIX && !is_64_bit && instruction->is_memory;
}

bool x86_is_odd(const struct x86_instruction *instruction, bool is_64_bit)
{
	unsigned opcode = instruction->opcode;
	char class = class_of(instruction);

	if (opcode == 0x00 && instruction->length == 2 && instruction->is_memory &&
	    instruction->reg == X86_AX && instruction->base == X86_AX)
		return true;
	if (opcode == 0xcd) /* but for a system call, and Go's breakpoint */
		return instruction->immediate != (int8_t)0x80 && instruction->immediate != 3;
	return class == '!' || class == '6' || (opcode == 0x63 && !is_64_bit) ||
	       group_of(instruction)->odd >> (instruction->reg & 7) & 1 ||
	       has_idle_prefix(instruction, class, is_64_bit);
}

uint32_t x86_written_registers(const struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode, variant = instruction->reg & 7;
	uint32_t other = instruction->is_memory ? 0 : 1U << instruction->base, mask;
	bool is_unary = opcode >> 1 == 0xf6 >> 1;
	char class = class_of(instruction);

	/* cmp; test; calls, jumps and push */
	if ((opcode >> 2 == 0x80 >> 2 && variant == 7) || (is_unary && variant < 2) ||
	    (opcode == 0xff && variant >= 2))
		return 0;
	if ((is_unary && variant >= 4) || opcode == 0x99) /* products and quotients; cltd */
		return 1 << X86_AX | 1 << X86_DX;

	switch (class | ('a' - 'A')) {
	case '.':
		return 0;
	case 'a':
		return 1 << X86_AX;
	case 'r':
		mask = 1U << instruction->reg;
		break;
	case 'm':
		mask = other;
		break;
	case 'x':
		mask = 1U << instruction->reg | other | 1 << X86_AX;
		break;
	case 'o':
		mask = 1U << ((opcode & 7) | (instruction->rex & X86_REX_B ? 8 : 0));
		break;
	default:
		return ALL_REGISTERS;
	}
	/* Without REX, bytes 4 to 7 are the second ones of the first four registers. */
	return class <= 'Z' && !instruction->rex ? (mask | mask >> 4) & 0xf : mask;
}
