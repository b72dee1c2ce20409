#include "arch/registers.h"

#include <stdio.h>

#include "arch/table.h"

static bool is_x86(const struct elf *elf)
{
	return elf->machine == EM_X86_64 || elf->machine == EM_386;
}

/* The first ones have names, and the rest a letter and their number. */
struct strview register_name(const struct elf *elf, uint64_t number)
{
	static char numbered[REGISTER_COUNT][sizeof("r255")];
	bool is_arm64 = elf->machine == EM_AARCH64;
	const struct arch *arch = arch_of(elf);
	const char *names = arch->register_names;
	struct strview name = { 0 };

	if (number >= arch->register_count)
		return name;
	for (unsigned i = 0; i <= number; i++)
		name = strview_next_word(&names);
	if (name.length)
		return name;
	sprintf(numbered[number], "%c%u", is_arm64 ? 'x' : 'r', (uint8_t)number);
	return strview_of(is_arm64 && number == 31 ? "sp" : numbered[number]);
}

/* r8d is r8; and rax, eax, al and ah are ax, and sil is si. */
static struct strview widen_x86(char *name, size_t length, bool *is_second_byte)
{
	if (name[1] <= '9')
		return (struct strview){ name, length - (name[length - 1] > '9') };
	*is_second_byte = name[1] == 'h';
	if (length == 2 && (name[1] == 'l' || name[1] == 'h'))
		name[1] = 'x';
	return (struct strview){ name + (length == 3 && name[2] != 'l'), length > 3 ? 0 : 2 };
}

unsigned register_number(const struct elf *elf, struct strview name, bool *is_second_byte)
{
	char text[5] = "";
	unsigned number = 0;

	if (name.length < 2 || name.length >= sizeof(text))
		return REGISTER_COUNT;
	name.start = memcpy(text, name.start, name.length);
	if (is_x86(elf))
		name = widen_x86(text, name.length, is_second_byte);
	else if (*text == 'w')
		*text = 'x';
	while (number < REGISTER_COUNT &&
	       (!name.length || !strview_equals(name, register_name(elf, number))))
		number++;
	return number;
}

bool operand_has_bare_constants(const struct elf *elf)
{
	if (is_x86(elf))
		return false;
	return elf->machine != EM_PPC && elf->machine != EM_PPC64;
}

bool marker_may_be_at(const struct elf *elf, uint64_t offset)
{
	struct span code = arch_code_at(elf, offset);

	if (elf->machine == EM_AARCH64)
		return span_u32(code, 0) == 0xd503201f;
	return !is_x86(elf) || span_u8(code, 0) == 0x90 || span_u16(code, 0) == 0x1f0f;
}
