#include "arch/x86decode.h"

enum { MAX_LENGTH = 15 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/*
 * What follows each one-byte opcode. m: ModRM. 1, 2, 3: an immediate of so many bytes. z: one of
 * the operand size. a: an address. B, Z: ModRM, then 1 or z. p, r: an accepted or refused prefix.
 */
static const char one_byte_forms[] = "mmmm1z..mmmm1z.."
				     "mmmm1z..mmmm1z.."
				     "mmmm1zr.mmmm1zr."
				     "mmmm1zr.mmmm1zr."
				     "................"
				     "................"
				     "..mmppppzZ1B...."
				     "1111111111111111"
				     "BZBBmmmmmmmmmmmm"
				     "................"
				     "aaaa....1z......"
				     "11111111zzzzzzzz"
				     "BB2.mmBZ3.2..1.."
				     "mmmm11..mmmmmmmm"
				     "11111111zz.1...."
				     "r.pp..BZ......mm";

static char form_of(unsigned opcode)
{
	uint8_t byte = (uint8_t)opcode;

	if (opcode < X86_MAP_0F)
		return one_byte_forms[opcode];
	if (opcode >= X86_MAP_0F38)
		return opcode - byte == X86_MAP_0F3A ? 'B' : 'm';
	if (byte >> 4 == 8)
		return 'z';
	if (byte >> 3 == 0xc8 >> 3 ||
	    x86_is_among(byte, "\x05\x0b\x31\x34\x77\xa0\xa1\xa2\xa8\xa9"))
		return '.';
	return x86_is_among(byte, "\x0f\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6") ? 'B' : 'm';
}

/* Reads the prefixes and the opcode. Returns the REX prefix, or 0. */
static unsigned read_opcode(struct x86_instruction *instruction, const uint8_t *bytes,
			    bool is_64_bit)
{
	const uint8_t *at = bytes;
	unsigned rex = 0, map = 0;

	for (; at < bytes + MAX_LENGTH && one_byte_forms[*at] >= 'p' && one_byte_forms[*at] <= 'r';
	     at++) {
		instruction->has_refused_prefix |= one_byte_forms[*at] == 'r';
		instruction->has_size_prefix |= *at == 0x66;
		instruction->has_repeat_prefix |= *at >= 0xf2;
	}
	if (is_64_bit && *at >> 4 == 4)
		rex = *at++;

	instruction->is_vector =
		(*at == 0x62 || *at == 0xc4 || *at == 0xc5) && (is_64_bit || at[1] >= 0xc0);
	if (instruction->is_vector) {
		map = *at == 0xc5 ? 1 : at[1] & (*at == 0xc4 ? 0x1f : 0x07);
		at += *at == 0xc5 ? 2 : *at == 0xc4 ? 3 : 4;
	} else if (*at == 0x0f) {
		map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
		at += map == 1 ? 1 : 2;
	}
	instruction->opcode = map << 8 | *at++;
	instruction->length = (unsigned)(at - bytes);
	return rex;
}

/* Steps over a little-endian number, and gives its value if it has one or four bytes. */
static int32_t read_number(struct x86_instruction *instruction, const uint8_t *bytes,
			   unsigned width)
{
	const uint8_t *at = bytes + instruction->length;

	instruction->length += width;
	if (width == 4)
		return (int32_t)span_u32((struct span){ at, 4, false }, 0);
	return width == 1 ? (int8_t)*at : 0;
}

static void read_modrm(struct x86_instruction *instruction, const uint8_t *bytes, unsigned rex)
{
	unsigned modrm = bytes[instruction->length++], mode = modrm >> 6, base = modrm & 7;
	bool is_indexed = false, is_absolute;

	instruction->reg = (modrm >> 3 & 7) | (rex & REX_R) << 1;
	instruction->is_memory = mode != 3;
	instruction->has_displacement_alone = mode == 0 && base == X86_BP;
	if (instruction->is_memory && base == X86_SP) {
		unsigned sib = bytes[instruction->length++];

		is_indexed = (sib >> 3 & 7) != X86_SP || rex & REX_X;
		base = sib & 7;
	}
	is_absolute = mode == 0 && base == X86_BP;
	if (!is_indexed && !is_absolute)
		instruction->base = base | (rex & REX_B) << 3;
	instruction->displacement =
		read_number(instruction, bytes, mode == 2 || is_absolute ? 4 : mode == 1);
}

void x86_decode(struct x86_instruction *instruction, struct span code, bool is_64_bit)
{
	uint8_t bytes[32] = { 0 }; /* room for the most that the steps below can read */
	unsigned rex, width = 0;
	char form;

	if (span_has(code, 0, sizeof(bytes)))
		memcpy(bytes, code.bytes, sizeof(bytes));
	else if (code.size)
		memcpy(bytes, code.bytes, code.size);
	*instruction = (struct x86_instruction){ .reg = X86_NO_REGISTER, .base = X86_NO_REGISTER };
	rex = read_opcode(instruction, bytes, is_64_bit);
	instruction->has_rex_b = rex & REX_B;
	instruction->is_word_size = is_64_bit ? rex & REX_W : !instruction->has_size_prefix;

	form = form_of(instruction->opcode);
	if (form == 'm' || form == 'B' || form == 'Z')
		read_modrm(instruction, bytes, rex);
	if (instruction->opcode >> 1 == 0xf6 >> 1 && instruction->reg & 6)
		return; /* of this group only test has an immediate */
	if (form == 'a' || (instruction->opcode >> 3 == 0xb8 >> 3 && rex & REX_W))
		width = is_64_bit ? 8 : 4;
	else if (form == 'z' || form == 'Z')
		width = instruction->has_size_prefix && !(rex & REX_W) ? 2 : 4;
	else if (form == 'B')
		width = 1;
	else if (form >= '1' && form <= '3')
		width = (unsigned)(form - '0');
	instruction->immediate = read_number(instruction, bytes, width);
}

bool x86_is_among(unsigned opcode, const char *opcodes)
{
	return opcode && opcode < X86_MAP_0F && strchr(opcodes, (int)opcode);
}
