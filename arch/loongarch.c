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

/* move $rN, $ra */
static const struct link_register_read return_address_read = {
	.mask = 0xffffffe0, .bits = 0x00150020, .reach = 64, .step = 4
};

static enum verdict judge(const struct elf *elf, uint64_t offset)
{
	struct span code = span_from(elf->file, offset);

	/* The kernel judges the second instruction too. */
	if (opcode_verdict(rules, span_from(code, 4)) != ACCEPTED)
		return REFUSED;
	return offset % 4 ? MISALIGNED : opcode_verdict(rules, code);
}

static enum stack_use search_start(const struct elf *elf, uint64_t offset, uint64_t size,
				   bool has_unwind_entry)
{
	(void)has_unwind_entry;
	return link_register_search(&return_address_read, span_from(elf->file, offset), size);
}

void describe_loongarch(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){
		.name = "loongarch",
		.kernels = "loongarch",
		.file_word_size = 8,
		.byte_order = ELFDATA2LSB,
		.word_size = 8,
		.stack_pointer = "r3",
		.registers =
			"r0-r31 orig_a0 csr_era csr_badvaddr csr_crmd csr_prmd csr_euen csr_ecfg csr_estat",
		.other_names =
			"ra=r1 sp=r3 fp=r22 pc=csr_era a0=r4 a1=r5 a2=r6 a3=r7 a4=r8 a5=r9 a6=r10 a7=r11",
		.c = { "r4 r5 r6 r7 r8 r9 r10 r11", 0 },
		.go_registers = { "r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19", 8 },
		.go_stack = { "", 8 },
	};
	*arch = (struct arch){
		.machine = EM_LOONGARCH,
		.go_register_release = 22,
		.relocations = { 12, 5, 2, 2 },
		.entry_frame = { .is_known = true, .base = 3 },
		.judge = judge,
		.search_start = search_start,
	};
}
