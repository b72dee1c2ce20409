#include "arch/x86decode.h"

#include <endian.h>

/* With either of these prefixes, 0F 78 is extrq or insertq, and has two immediates. */
enum { SSE4A_PREFIXES = X86_SIZE_PREFIX | X86_REPEAT_PREFIX };

/*
 * What follows each one-byte opcode. m: ModRM. 1, 2, 3: an immediate of so many bytes. z: one of
 * the operand size. a: an address. f: a far pointer. B, W, Z: ModRM, then 1, 2 or z.
 * p to u: a prefix, in the order of enum x86_prefix.
 */
static const char one_byte_forms[] = "mmmm1z..mmmm1z.."
				     "mmmm1z..mmmm1z.."
				     "mmmm1zu.mmmm1zu."
				     "mmmm1zu.mmmm1zu."
				     "................"
				     "................"
				     "..mmttpqzZ1B...."
				     "1111111111111111"
				     "BZBBmmmmmmmmmmmm"
				     "..........f....."
				     "aaaa....1z......"
				     "11111111zzzzzzzz"
				     "BB2.mmBZ3.2..1.."
				     "mmmm11..mmmmmmmm"
				     "11111111zzf1...."
				     "s.rr..BZ......mm";

/* The opcodes of map 0F that take no ModRM, and those that take a byte after ModRM. */
#define BARE_IN_0F "\x05\x06\x07\x08\x09\x0b\x0e\x77\xa0\xa1\xa2\xa8\xa9\xaa"
#define WITH_BYTE_IN_0F "\x0f\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6"

/* The same letters for the maps from 0F 38 on, by a map's number. All its opcodes share one. */
static const char forms_by_map[] = "..mBmmmmBmZmmmmm";

static char form_of(const struct x86_instruction *instruction)
{
	unsigned opcode = instruction->opcode;
	uint8_t byte = (uint8_t)opcode;

	if (opcode < X86_MAP_0F)
		return one_byte_forms[opcode];
	if (opcode >= X86_MAP_0F38)
		return forms_by_map[opcode >> 8 & 15];
	if (byte >> 4 == 8)
		return 'z';
	if (byte == 0x78 && !instruction->encoding && instruction->prefixes & SSE4A_PREFIXES)
		return 'W';
	if (byte >> 3 == 0xc8 >> 3 || byte >> 3 == 0x30 >> 3)
		return '.';
	if (x86_is_among(byte, BARE_IN_0F))
		return '.';
	return x86_is_among(byte, WITH_BYTE_IN_0F) ? 'B' : 'm';
}

/* Reads the prefixes and the opcode. */
static void read_opcode(struct x86_instruction *instruction, const uint8_t *bytes, bool is_64_bit)
{
	const uint8_t *at = bytes;
	unsigned map = 0;

	for (; at < bytes + X86_MAX_LENGTH && one_byte_forms[*at] >= 'p' &&
	       one_byte_forms[*at] <= 'u';
	     at++)
		instruction->prefixes |= (uint8_t)(1 << (one_byte_forms[*at] - 'p'));
	if (is_64_bit && *at >> 4 == 4)
		instruction->rex = *at++;

	if ((*at == 0x62 || *at == 0xc4 || *at == 0xc5) && (is_64_bit || at[1] >= 0xc0)) {
		instruction->encoding = *at == 0x62 ? X86_EVEX : X86_VEX;
		map = *at == 0xc5 ? 1 : at[1] & (*at == 0xc4 ? 0x1f : 0x0f);
		at += *at == 0xc5 ? 2 : *at == 0xc4 ? 3 : 4;
	} else if (*at == 0x8f && at[1] & 0x18) {
		instruction->encoding = X86_XOP;
		map = at[1] & 0x1f;
		at += 3;
	} else if (*at == 0x0f) {
		map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
		at += map == 1 ? 1 : 2;
	}
	instruction->opcode = map << 8 | *at++;
	instruction->length = instruction->opcode_end = (uint8_t)(at - bytes);
}

/* Steps over a little-endian number, and gives its value if it has one or four bytes. */
static int32_t read_number(struct x86_instruction *instruction, const uint8_t *bytes,
			   unsigned width)
{
	const uint8_t *at = bytes + instruction->length;
	uint32_t word;

	instruction->length += width;
	if (width != 4)
		return width == 1 ? (int8_t)*at : 0;
	memcpy(&word, at, sizeof(word));
	return (int32_t)le32toh(word);
}

static void read_modrm(struct x86_instruction *instruction, const uint8_t *bytes, bool is_short)
{
	unsigned modrm = bytes[instruction->length++], mode = modrm >> 6, base = modrm & 7;
	unsigned rex = instruction->rex;
	bool is_absolute;

	if (instruction->opcode >> 2 == (X86_MAP_0F | 0x20) >> 2)
		mode = 3; /* moves of control and debug registers ignore the mode */
	instruction->reg = (uint8_t)((modrm >> 3 & 7) | (rex & X86_REX_R) << 1);
	instruction->is_memory = mode != 3;
	if (instruction->is_memory && is_short) {
		instruction->length += mode == 0 && base == 6 ? 2 : mode;
		return;
	}
	instruction->has_displacement_alone = mode == 0 && base == X86_BP;
	if (instruction->is_memory && base == X86_SP) {
		unsigned sib = bytes[instruction->length++];
		unsigned index = (sib >> 3 & 7) | (rex & X86_REX_X) << 2;

		if (index != X86_SP)
			instruction->index = (uint8_t)index;
		instruction->scale = (uint8_t)(1 << (sib >> 6));
		base = sib & 7;
	}
	is_absolute = mode == 0 && base == X86_BP;
	if (!is_absolute)
		instruction->base = (uint8_t)(base | (rex & X86_REX_B) << 3);
	instruction->displacement =
		read_number(instruction, bytes, mode == 2 || is_absolute ? 4 : mode == 1);
}

void x86_decode(struct x86_instruction *instruction, struct span code, bool is_64_bit)
{
	uint8_t bytes[32] = { 0 }; /* room for the most that the steps below can read */
	unsigned width = 0;
	bool is_wide, is_narrow, has_short_address;
	char form;

	if (span_has(code, 0, sizeof(bytes)))
		memcpy(bytes, code.bytes, sizeof(bytes));
	else if (code.size)
		memcpy(bytes, code.bytes, code.size);
	*instruction = (struct x86_instruction){ .reg = X86_NO_REGISTER,
						 .base = X86_NO_REGISTER,
						 .index = X86_NO_REGISTER };
	read_opcode(instruction, bytes, is_64_bit);
	is_wide = instruction->rex & X86_REX_W;
	is_narrow = instruction->prefixes & X86_SIZE_PREFIX && !is_wide;
	has_short_address = instruction->prefixes & X86_ADDRESS_PREFIX;
	instruction->is_word_size = is_64_bit ? is_wide : !is_narrow;

	form = form_of(instruction);
	if (form == 'm' || (form >= 'B' && form <= 'Z'))
		read_modrm(instruction, bytes, has_short_address && !is_64_bit);
	if (instruction->opcode >> 1 == 0xf6 >> 1 && instruction->reg & 6)
		return; /* of this group only test has an immediate */
	if (form == 'a')
		width = (is_64_bit ? 8U : 4U) >> has_short_address;
	else if (instruction->opcode >> 3 == 0xb8 >> 3 && is_wide)
		width = 8;
	else if (form == 'z' || form == 'Z' || form == 'f')
		width = (is_narrow ? 2U : 4U) + (form == 'f' ? 2 : 0);
	else if (form == 'B' || form == 'W')
		width = form == 'B' ? 1 : 2;
	else if (form >= '1' && form <= '3')
		width = (unsigned)(form - '0');
	instruction->immediate = read_number(instruction, bytes, width);
}

unsigned x86_dwarf_number(unsigned number, bool is_64_bit)
{
	static const unsigned first_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return is_64_bit && number < 8 ? first_numbers[number] : number;
}

bool x86_is_among(unsigned opcode, const char *opcodes)
{
	return opcode && opcode < X86_MAP_0F && strchr(opcodes, (int)opcode);
}
