#include "arch/registers.h"

#include "arch/table.h"

const char *const numbered_registers[REGISTER_COUNT] = {
	"r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10",
	"r11", "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21",
	"r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31",
};

static bool is_x86(const struct elf *elf)
{
	return elf->machine == EM_X86_64 || elf->machine == EM_386;
}

struct strview register_name(const struct elf *elf, uint64_t number)
{
	const struct arch *arch = arch_of(elf);

	if (number >= arch->register_count)
		return (struct strview){ 0 };
	return strview_of(arch->register_names[number]);
}

/* Gives the kernel's name of the whole register: r8 for r8d, ax for eax or ah, si for sil. */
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
