/* 32-bit PowerPC, and the two ABIs of ppc64. */
#include "arch/table.h"

#define C_REGISTERS "r3 r4 r5 r6 r7 r8 r9 r10"

static const struct opcode_rule rules[] = {
	{ REFUSED, 0xf8000000, 0x08000000 },     /* tdi, twi */
	{ REFUSED, 0xfc00077e, 0x7c000008 },     /* td, tw */
	{ REFUSED, 0xfc000000, 0x44000000 },     /* sc, scv */
	{ MISEXECUTED, 0xfc00073e, 0x7c000028 }, /* lwarx: each hit ends the reservation */
	{ 0 },
};

/* Code that may be shared starts by setting r2, the TOC pointer. Callers in its file skip that. */
static unsigned local_entry_of_symbol(const struct elf_symbol *symbol)
{
	return (unsigned)PPC64_LOCAL_ENTRY_OFFSET(symbol->other);
}

static unsigned local_entry_of_code(struct span code)
{
	enum { ADDIS_R2_R12 = 0x3c4c, LIS_R2 = 0x3c40, ADDI_R2_R2 = 0x3842 };
	uint32_t first = span_u32(code, 0) >> 16;

	return (first == ADDIS_R2_R12 || first == LIS_R2) && span_u32(code, 4) >> 16 == ADDI_R2_R2
		       ? 8
		       : 0;
}

static bool is_elfv1(const struct elf *elf)
{
	return elf->file.big_endian && (elf->flags & EF_PPC64_ABI) != 2;
}

void describe_ppc(struct arch *arch, struct abi *abi)
{
	abi->name = "ppc";
	abi->file_word_size = abi->word_size = 4;
	abi->byte_order = ELFDATA2MSB;
	abi->stack_pointer = "r1";
	abi->registers = "r0-r31 gpr0-gpr31 nip link ctr msr xer ccr softe mq trap dar dsisr";
	abi->other_names = "sp=r1 lr=link pc=nip";
	abi->c = (struct argument_places){ C_REGISTERS, 8 };

	arch->machine = EM_PPC;
	arch->entry_frame = (struct entry_frame){ .is_known = true, .base = 1 };
	arch->alignment = 4;
	arch->rules = rules;
}

void describe_ppc64(struct arch *arch, struct abi *abi)
{
	describe_ppc(arch, abi);
	abi->name = "ppc64";
	abi->file_word_size = abi->word_size = 8;
	abi->byte_order = 0;
	abi->c.stack_start = 96;
	abi->go_registers = C_REGISTERS " r14 r15 r16 r17";
	abi->go_stack_start = 32;

	arch->machine = EM_PPC64;
	arch->go_register_release = 18;
	arch->relocations = (struct relocation_types){ R_PPC64_IRELATIVE, R_PPC64_JMP_SLOT,
						       R_PPC64_GLOB_DAT, R_PPC64_ADDR64 };
	arch->local_entry_of_symbol = local_entry_of_symbol;
	arch->local_entry_of_code = local_entry_of_code;
}

void describe_ppc64_elfv1(struct arch *arch, struct abi *abi)
{
	describe_ppc64(arch, abi);
	abi->c.stack_start = 112; /* its frame has a longer header */
	arch->suits = is_elfv1;
	arch->descriptor_section = ".opd";
	arch->descriptor_relocation = R_PPC64_RELATIVE;
}
