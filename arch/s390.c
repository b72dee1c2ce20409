#include "arch/table.h"

static const struct opcode_rule rules[] = {
	{ REFUSED, 0xff000000, 0x0b000000 }, /* bsm */
	{ REFUSED, 0xff000000, 0x0c000000 }, /* bassm */
	{ REFUSED, 0xff000000, 0x44000000 }, /* ex */
	{ REFUSED, 0xff0f0000, 0xc6000000 }, /* exrl */
	{ REFUSED, 0xffff0000, 0xb98d0000 }, /* epsw */
	{ REFUSED, 0xfffe0000, 0xe5600000 }, /* tbegin, tbeginc */
	{ REFUSED, 0xffff0000, 0xb2f80000 }, /* tend */
	{ REFUSED, 0xffff0000, 0x00020000 }, /* the breakpoint itself */
	{ 0 },
};

/* lgr %rN, %r14 */
static const struct link_register_read return_address_read = {
	.mask = 0xffffff0f, .bits = 0xb904000e, .reach = 32, .step = 2
};

static enum verdict judge(const struct elf *elf, uint64_t offset)
{
	return offset % 2 ? MISALIGNED : opcode_verdict(rules, span_from(elf->file, offset));
}

static enum stack_use search_start(const struct elf *elf, uint64_t offset, uint64_t size,
				   bool has_unwind_entry)
{
	(void)has_unwind_entry;
	return link_register_search(&return_address_read, span_from(elf->file, offset), size);
}

void describe_s390x(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){
		.name = "s390x",
		.kernels = "s390x",
		.file_word_size = 8,
		.byte_order = ELFDATA2MSB,
		.word_size = 8,
		.stack_pointer = "r15",
		.registers = "r0-r15",
		.other_names = "sp=r15",
		.c = { "r2 r3 r4 r5 r6", 160 },
		.go_registers = { "r2 r3 r4 r5 r6 r7 r8 r9", 8 },
		.go_stack = { "", 8 },
	};
	*arch = (struct arch){
		.machine = EM_S390,
		.go_register_release = 26,
		.relocations = { 61, R_390_JMP_SLOT, R_390_GLOB_DAT, R_390_64 },
		.entry_frame = { .is_known = true, .base = 15, .offset = 160 },
		.judge = judge,
		.search_start = search_start,
	};
}
