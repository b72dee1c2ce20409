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

/* The global entry sets r2, the TOC pointer. Callers in the same file skip to the local entry. */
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

#define REGISTERS "r0-r31 gpr0-gpr31 nip link ctr msr xer ccr softe mq trap dar dsisr"
#define OTHER_NAMES "sp=r1 lr=link pc=nip"

const struct arch arch_ppc = {
	.machine = EM_PPC,
	.abi = {
		.name = "ppc",
		.kernels = "ppc",
		.file_word_size = 4,
		.byte_order = ELFDATA2MSB,
		.word_size = 4,
		.stack_pointer = "r1",
		.registers = REGISTERS,
		.other_names = OTHER_NAMES,
		.c = { .registers = C_REGISTERS, .stack_start = 8 },
		.goroutine = "",
	},
	.register_names = numbered_registers,
	.register_count = REGISTER_COUNT,
	.entry_frame = { .is_known = true, .base = 1 },
	.alignment = 4,
	.rules = rules,
};

/* What the two ABIs of ppc64 share. A frame's header is longer in ELFv1 than in ELFv2. */
/* clang-format off */
#define PPC64_FIELDS(first_stack_argument) \
	.machine = EM_PPC64, \
	.abi = { \
		.name = "ppc64", \
		.kernels = "ppc64", \
		.file_word_size = 8, \
		.word_size = 8, \
		.stack_pointer = "r1", \
		.registers = REGISTERS, \
		.other_names = OTHER_NAMES, \
		.c = { .registers = C_REGISTERS, .stack_start = (first_stack_argument) }, \
		.go_registers = C_REGISTERS " r14 r15 r16 r17", \
		.go_stack_start = 32, \
		.goroutine = "", \
	}, \
	.register_names = numbered_registers, \
	.register_count = REGISTER_COUNT, \
	.go_register_release = 18, \
	.relocations = { R_PPC64_IRELATIVE, R_PPC64_JMP_SLOT, R_PPC64_GLOB_DAT, R_PPC64_ADDR64 }, \
	.entry_frame = { .is_known = true, .base = 1 }, \
	.alignment = 4, \
	.rules = rules, \
	.local_entry_of_symbol = local_entry_of_symbol, \
	.local_entry_of_code = local_entry_of_code
/* clang-format on */

const struct arch arch_ppc64 = { PPC64_FIELDS(96) };

const struct arch arch_ppc64_elfv1 = {
	PPC64_FIELDS(112),
	.suits = is_elfv1,
	.descriptor_section = ".opd",
	.descriptor_relocation = R_PPC64_RELATIVE,
};
