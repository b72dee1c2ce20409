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

enum { RELOCATION_IRELATIVE = 61 }; /* not in every libc's elf.h */

const struct arch arch_s390x = {
	.machine = EM_S390,
	.abi = {
		.name = "s390x",
		.kernels = "s390x",
		.file_word_size = 8,
		.byte_order = ELFDATA2MSB,
		.word_size = 8,
		.stack_pointer = "r15",
		.registers = "r0-r15",
		.other_names = "sp=r15",
		.c = { .registers = "r2 r3 r4 r5 r6", .stack_start = 160 },
		.go_registers = "r2 r3 r4 r5 r6 r7 r8 r9",
		.go_stack_start = 8,
		.goroutine = "",
	},
	.register_names = numbered_registers,
	.register_count = 16,
	.go_register_release = 26,
	.relocations = { RELOCATION_IRELATIVE, R_390_JMP_SLOT, R_390_GLOB_DAT, R_390_64 },
	.entry_frame = { .is_known = true, .base = 15, .offset = 160 },
	.alignment = 2,
	.rules = rules,
	.search_start = link_register_search,
	/* lgr %rN, %r14 */
	.link_register_read = { .mask = 0xffffff0f, .bits = 0xb904000e, .reach = 32, .step = 2 },
};
