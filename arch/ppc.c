/* 32-bit PowerPC, and the two ABIs of ppc64. */
#include "arch/table.h"

#define C_REGISTERS "r3 r4 r5 r6 r7 r8 r9 r10"
#define REGISTERS "r0-r31 gpr0-gpr31 nip link ctr msr xer ccr softe mq trap dar dsisr"
#define OTHER_NAMES "sp=r1 lr=link pc=nip"

static const struct opcode_rule rules[] = {
	{ REFUSED, 0xf8000000, 0x08000000 },     /* tdi, twi */
	{ REFUSED, 0xfc00077e, 0x7c000008 },     /* td, tw */
	{ REFUSED, 0xfc000000, 0x44000000 },     /* sc, scv */
	{ MISEXECUTED, 0xfc00073e, 0x7c000028 }, /* lwarx: each hit ends the reservation */
	{ 0 },
};

static enum verdict judge(const struct elf *elf, uint64_t offset)
{
	return offset % 4 ? MISALIGNED : opcode_verdict(rules, span_from(elf->file, offset));
}

/* Code that may be shared starts by setting r2, the TOC pointer. Callers in its file skip that. */
static unsigned local_entry_of_symbol(const struct elf_symbol *symbol)
{
	return (unsigned)PPC64_LOCAL_ENTRY_OFFSET(symbol->other);
}

static unsigned local_entry_of_code(struct span code)
{
	enum { ADDIS_R2_R12 = 0x3c4c, LIS_R2 = 0x3c40, ADDI_R2_R2 = 0x3842 };
	uint32_t first = span_u32(code, 0) >> 16, second = span_u32(code, 4) >> 16;

	return (first == ADDIS_R2_R12 || first == LIS_R2) && second == ADDI_R2_R2 ? 8 : 0;
}

static bool is_elfv1(const struct elf *elf)
{
	return elf->file.big_endian && (elf->flags & EF_PPC64_ABI) != 2;
}

void describe_ppc64(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){
		.name = "ppc64",
		.kernels = "ppc64",
		.file_word_size = 8,
		.word_size = 8,
		.stack_pointer = "r1",
		.registers = REGISTERS,
		.other_names = OTHER_NAMES,
		.c = { C_REGISTERS, 96 },
		.go_registers = { C_REGISTERS " r14 r15 r16 r17", 32 },
		.go_stack = { "", 32 },
	};
	*arch = (struct arch){
		.machine = EM_PPC64,
		.go_register_release = 18,
		.relocations = { R_PPC64_IRELATIVE, R_PPC64_JMP_SLOT, R_PPC64_GLOB_DAT,
				 R_PPC64_ADDR64 },
		.local_entry_of_symbol = local_entry_of_symbol,
		.local_entry_of_code = local_entry_of_code,
		.entry_frame = { .is_known = true, .base = 1 },
		.judge = judge,
	};
}

void describe_ppc64_elfv1(struct arch *arch, struct abi *abi)
{
	describe_ppc64(arch, abi);
	abi->c.stack_start = 112; /* its frame has a longer header */
	arch->suits = is_elfv1;
	arch->descriptor_section = ".opd";
	arch->descriptor_relocation = R_PPC64_RELATIVE;
}

void describe_ppc(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){
		.name = "ppc",
		.kernels = "ppc",
		.file_word_size = 4,
		.byte_order = ELFDATA2MSB,
		.word_size = 4,
		.stack_pointer = "r1",
		.registers = REGISTERS,
		.other_names = OTHER_NAMES,
		.c = { C_REGISTERS, 8 },
	};
	*arch = (struct arch){
		.machine = EM_PPC,
		.entry_frame = { .is_known = true, .base = 1 },
		.judge = judge,
	};
}
