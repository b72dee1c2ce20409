#include "arch/table.h"

#ifndef EM_LOONGARCH
#define EM_LOONGARCH 258
#endif

static const struct opcode_rule rules[] = {
	{ REFUSED, 0xfc000000, 0x20000000 }, /* ll, sc */
	{ REFUSED, 0xffff0000, 0x38570000 }, /* sc.q, llacq, screl */
	{ REFUSED, 0xfff00000, 0x38600000 }, /* amswap.w to ammin_db.d */
	{ REFUSED, 0xfffe0000, 0x38700000 }, /* ammax_db.wu to ammin_db.du */
	{ REFUSED, 0xfc000000, 0x48000000 }, /* bceqz, bcnez */
	{ 0 },
};

/* The kernel judges the second instruction too. */
static enum verdict judge(const struct elf *elf, struct span code, enum verdict verdict)
{
	(void)elf;
	return rules_apply(rules, span_u32(code, 4)) == ACCEPTED ? verdict : REFUSED;
}

/* R_LARCH_*, which not every libc's elf.h has. */
enum { RELOCATION_64 = 2, RELOCATION_JUMP_SLOT = 5, RELOCATION_IRELATIVE = 12 };

const struct arch arch_loongarch = {
	.machine = EM_LOONGARCH,
	.abi = {
		.name = "loongarch",
		.kernels = "loongarch",
		.file_word_size = 8,
		.byte_order = ELFDATA2LSB,
		.word_size = 8,
		.stack_pointer = "r3",
		.registers = "r0-r31 orig_a0 csr_era csr_badvaddr csr_crmd csr_prmd csr_euen "
			     "csr_ecfg csr_estat",
		.other_names = "ra=r1 sp=r3 fp=r22 pc=csr_era "
			       "a0=r4 a1=r5 a2=r6 a3=r7 a4=r8 a5=r9 a6=r10 a7=r11",
		.c = { .registers = "r4 r5 r6 r7 r8 r9 r10 r11", .stack_start = 0 },
		.go_registers = "r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19",
		.go_stack_start = 8,
		.goroutine = "",
	},
	.register_names = numbered_registers,
	.register_count = REGISTER_COUNT,
	.go_register_release = 22,
	.relocations = { RELOCATION_IRELATIVE, RELOCATION_JUMP_SLOT, RELOCATION_64, RELOCATION_64 },
	.entry_frame = { .is_known = true, .base = 3 },
	.alignment = 4,
	.rules = rules,
	.judge = judge,
	.search_start = link_register_search,
	/* move $rN, $ra */
	.link_register_read = { .mask = 0xffffffe0, .bits = 0x00150020, .reach = 64, .step = 4 },
};
