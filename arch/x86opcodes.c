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
static const char *const classes = "MmRraa66MmRraa6#"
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

/*
 * The opcodes that ModRM's reg field completes. Each mask has a bit for each value of that field:
 * defined with a memory operand, defined with a register, and never emitted by compilers.
 */
static const struct group {
	unsigned opcode; /* ascending */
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

/* The opcodes that exist in the other maps, as ranges. */
struct opcode_range {
	uint8_t first, last;
};

static const struct opcode_range legacy_map_2[] = {
	{ 0x00, 0x0b }, { 0x10, 0x10 }, { 0x14, 0x15 }, { 0x17, 0x17 }, { 0x1c, 0x1e },
	{ 0x20, 0x25 }, { 0x28, 0x2b }, { 0x30, 0x35 }, { 0x37, 0x41 }, { 0x80, 0x82 },
	{ 0xc8, 0xcd }, { 0xcf, 0xcf }, { 0xd8, 0xd8 }, { 0xdb, 0xdf }, { 0xf0, 0xf1 },
	{ 0xf5, 0xf6 }, { 0xf8, 0xfc },
};

static const struct opcode_range legacy_map_3[] = {
	{ 0x08, 0x0f }, { 0x14, 0x17 }, { 0x20, 0x22 }, { 0x40, 0x42 }, { 0x44, 0x44 },
	{ 0x60, 0x63 }, { 0xcc, 0xcc }, { 0xce, 0xcf }, { 0xdf, 0xdf }, { 0xf0, 0xf0 },
};

static const struct opcode_range vex_map_1[] = {
	{ 0x10, 0x17 }, { 0x28, 0x2f }, { 0x41, 0x42 }, { 0x44, 0x47 }, { 0x4a, 0x4b },
	{ 0x50, 0x77 }, { 0x7c, 0x7f }, { 0x90, 0x93 }, { 0x98, 0x99 }, { 0xae, 0xae },
	{ 0xc2, 0xc2 }, { 0xc4, 0xc6 }, { 0xd0, 0xfe },
};

static const struct opcode_range vex_map_2[] = {
	{ 0x00, 0x0f }, { 0x13, 0x13 }, { 0x16, 0x1a }, { 0x1c, 0x1e }, { 0x20, 0x25 },
	{ 0x28, 0x41 }, { 0x45, 0x47 }, { 0x49, 0x49 }, { 0x4b, 0x4b }, { 0x50, 0x53 },
	{ 0x58, 0x5a }, { 0x5c, 0x5c }, { 0x5e, 0x5e }, { 0x6c, 0x6c }, { 0x72, 0x72 },
	{ 0x78, 0x79 }, { 0x8c, 0x8c }, { 0x8e, 0x8e }, { 0x90, 0x93 }, { 0x96, 0x9f },
	{ 0xa6, 0xb1 }, { 0xb4, 0xbf }, { 0xcb, 0xcd }, { 0xcf, 0xcf }, { 0xd2, 0xd3 },
	{ 0xda, 0xef }, { 0xf2, 0xf3 }, { 0xf5, 0xf7 },
};

static const struct opcode_range vex_map_3[] = {
	{ 0x00, 0x02 }, { 0x04, 0x06 }, { 0x08, 0x0f }, { 0x14, 0x19 }, { 0x1d, 0x1d },
	{ 0x20, 0x22 }, { 0x30, 0x33 }, { 0x38, 0x39 }, { 0x40, 0x42 }, { 0x44, 0x44 },
	{ 0x46, 0x46 }, { 0x48, 0x4c }, { 0x5c, 0x63 }, { 0x68, 0x6f }, { 0x78, 0x7f },
	{ 0xce, 0xcf }, { 0xde, 0xdf }, { 0xf0, 0xf0 },
};

static const struct opcode_range evex_map_1[] = {
	{ 0x10, 0x17 }, { 0x28, 0x2f }, { 0x51, 0x51 }, { 0x54, 0x76 },
	{ 0x78, 0x7b }, { 0x7e, 0x7f }, { 0xc2, 0xc2 }, { 0xc4, 0xc6 },
	{ 0xd1, 0xd6 }, { 0xd8, 0xef }, { 0xf1, 0xf6 }, { 0xf8, 0xfe },
};

static const struct opcode_range evex_map_2[] = {
	{ 0x00, 0x00 }, { 0x04, 0x04 }, { 0x0b, 0x0d }, { 0x10, 0x16 }, { 0x18, 0x2d },
	{ 0x30, 0x40 }, { 0x42, 0x47 }, { 0x4c, 0x55 }, { 0x58, 0x5b }, { 0x62, 0x68 },
	{ 0x70, 0x7f }, { 0x83, 0x83 }, { 0x88, 0x8b }, { 0x8d, 0x8d }, { 0x8f, 0x93 },
	{ 0x96, 0xa3 }, { 0xa6, 0xaf }, { 0xb4, 0xbf }, { 0xc4, 0xc4 }, { 0xc6, 0xc8 },
	{ 0xca, 0xcd }, { 0xcf, 0xcf }, { 0xd2, 0xd3 }, { 0xda, 0xda }, { 0xdc, 0xdf },
};

static const struct opcode_range evex_map_3[] = {
	{ 0x00, 0x01 }, { 0x03, 0x05 }, { 0x08, 0x0b }, { 0x0f, 0x0f }, { 0x14, 0x1b },
	{ 0x1d, 0x23 }, { 0x25, 0x27 }, { 0x38, 0x3b }, { 0x3e, 0x3f }, { 0x42, 0x44 },
	{ 0x50, 0x57 }, { 0x66, 0x67 }, { 0x70, 0x73 }, { 0xc2, 0xc2 }, { 0xce, 0xcf },
};

static const struct opcode_range evex_map_5[] = {
	{ 0x10, 0x11 }, { 0x18, 0x18 }, { 0x1b, 0x1b }, { 0x1d, 0x1e },
	{ 0x2a, 0x2a }, { 0x2c, 0x2f }, { 0x51, 0x51 }, { 0x58, 0x5f },
	{ 0x68, 0x6f }, { 0x74, 0x74 }, { 0x78, 0x7e },
};

static const struct opcode_range evex_map_6[] = {
	{ 0x13, 0x13 }, { 0x2c, 0x2d }, { 0x42, 0x43 }, { 0x4c, 0x4f }, { 0x56, 0x57 },
	{ 0x96, 0x9f }, { 0xa6, 0xaf }, { 0xb6, 0xbf }, { 0xd6, 0xd7 },
};

static const struct opcode_range xop_map_8[] = {
	{ 0x85, 0x87 }, { 0x8e, 0x8f }, { 0x95, 0x97 }, { 0x9e, 0x9f }, { 0xa2, 0xa3 },
	{ 0xa6, 0xa6 }, { 0xb6, 0xb6 }, { 0xc0, 0xc3 }, { 0xcc, 0xcf }, { 0xec, 0xef },
};

static const struct opcode_range xop_map_9[] = {
	{ 0x01, 0x02 }, { 0x12, 0x12 }, { 0x80, 0x83 }, { 0x90, 0x9b },
	{ 0xc1, 0xc3 }, { 0xc6, 0xc7 }, { 0xcb, 0xcb }, { 0xd1, 0xd3 },
	{ 0xd6, 0xd7 }, { 0xdb, 0xdb }, { 0xe1, 0xe3 },
};

static const struct opcode_range xop_map_10[] = {
	{ 0x10, 0x10 },
	{ 0x12, 0x12 },
};

static const struct opcode_map {
	enum x86_encoding encoding;
	unsigned number;
	const struct opcode_range *ranges;
	size_t count;
} maps[] = {
	{ X86_LEGACY, 2, legacy_map_2, COUNT_OF(legacy_map_2) },
	{ X86_LEGACY, 3, legacy_map_3, COUNT_OF(legacy_map_3) },
	{ X86_VEX, 1, vex_map_1, COUNT_OF(vex_map_1) },
	{ X86_VEX, 2, vex_map_2, COUNT_OF(vex_map_2) },
	{ X86_VEX, 3, vex_map_3, COUNT_OF(vex_map_3) },
	{ X86_EVEX, 1, evex_map_1, COUNT_OF(evex_map_1) },
	{ X86_EVEX, 2, evex_map_2, COUNT_OF(evex_map_2) },
	{ X86_EVEX, 3, evex_map_3, COUNT_OF(evex_map_3) },
	{ X86_EVEX, 5, evex_map_5, COUNT_OF(evex_map_5) },
	{ X86_EVEX, 6, evex_map_6, COUNT_OF(evex_map_6) },
	{ X86_XOP, 8, xop_map_8, COUNT_OF(xop_map_8) },
	{ X86_XOP, 9, xop_map_9, COUNT_OF(xop_map_9) },
	{ X86_XOP, 10, xop_map_10, COUNT_OF(xop_map_10) },
};

/* 3DNow! keeps its opcode where others have an immediate. */
#define SUFFIXES_3DNOW \
	"\x0c\x0d\x1c\x1d\x8a\x8e\x90\x94\x96\x97\x9a\x9e\xa0\xa4\xa6\xa7\xaa\xae\xb0\xb4\xb6\xb7\xbb\xbf"

/*
 * The opcodes that may have a repeat prefix: pause, string instructions, bnd and rep on branches,
 * and the hints of lock elision.
 */
#define REPEATABLE_OPCODES \
	"\x86\x87\x88\x89\x90\xa4\xa5\xa6\xa7\xaa\xab\xae\xaf\xc2\xc3\xc6\xc7\xe8\xe9\xeb\xff"

/* In maps 1 and 5: conversions, moves and masks that end in a general register. */
#define VECTOR_TO_GENERAL "\x2c\x2d\x50\x6c\x6d\x78\x79\x7e\x93\xc5\xd7"

static char class_of(const struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode, byte = opcode & 0xff, map = opcode >> 8;

	if (!instruction->encoding && map < 2)
		return classes[opcode];
	/* Few other opcodes write a general register, and its number is not decoded in full. */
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
	unsigned byte = instruction->opcode & 0xff;

	for (const struct opcode_map *map = maps; map < maps + COUNT_OF(maps); map++) {
		if (map->encoding != instruction->encoding ||
		    map->number != instruction->opcode >> 8)
			continue;
		for (size_t i = 0; i < map->count; i++)
			if (byte >= map->ranges[i].first && byte <= map->ranges[i].last)
				return true;
	}
	return false;
}

static bool is_defined(const struct x86_instruction *instruction, char class,
		       const struct group *group, struct span code, bool is_64_bit)
{
	unsigned opcode = instruction->opcode, variant = instruction->reg & 7;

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

static bool is_odd(const struct x86_instruction *instruction, char class, const struct group *group,
		   bool is_64_bit)
{
	unsigned opcode = instruction->opcode;

	if (opcode == 0x00 && instruction->length == 2 && instruction->is_memory &&
	    instruction->reg == X86_AX && instruction->base == X86_AX)
		return true;
	if (opcode == 0xcd) /* but for a system call, and Go's breakpoint */
		return instruction->immediate != (int8_t)0x80 && instruction->immediate != 3;
	if (class == '!' || class == '6' || (opcode == 0x63 && !is_64_bit) ||
	    group->odd >> (instruction->reg & 7) & 1)
		return true;
	return has_idle_prefix(instruction, class, is_64_bit);
}

static uint32_t written_registers(const struct x86_instruction *instruction, char class)
{
	unsigned opcode = instruction->opcode, variant = instruction->reg & 7;
	uint32_t other = instruction->is_memory ? 0 : 1U << instruction->base, mask;
	bool is_unary = opcode >> 1 == 0xf6 >> 1;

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
	/* Without REX, the byte registers 4 to 7 are %ah, %ch, %dh and %bh. */
	return class <= 'Z' && !instruction->rex ? (mask | mask >> 4) & 0xf : mask;
}

bool x86_look_up(const struct x86_instruction *instruction, struct span code, bool is_64_bit,
		 struct x86_effect *effect)
{
	const struct group *group = group_of(instruction);
	char class = class_of(instruction);

	if (!is_defined(instruction, class, group, code, is_64_bit))
		return false;
	effect->is_odd = is_odd(instruction, class, group, is_64_bit);
	effect->written = effect->is_odd ? UINT32_MAX : written_registers(instruction, class);
	return true;
}
