#include "arch/table.h"

#include <sys/utsname.h>

#include "support/memory.h"

static const struct opcode_rule rules[] = {
	{ REFUSED, 0x0000007f, 0x00000073 },         /* ecall, ebreak, CSR access */
	{ REFUSED, 0x0000007f, 0x0000000f },         /* fence */
	{ REFUSED, 0x0000ffff, 0x00009002 },         /* c.ebreak */
	{ MISEXECUTED, 0xf800007f, 0x1000002f },     /* lr: each hit ends the reservation */
	{ REFUSED_BY_SOME, 0x00006003, 0x00002001 }, /* c.j, c.jal and so c.addiw */
	{ REFUSED_BY_SOME, 0x0000c003, 0x0000c001 }, /* c.beqz, c.bnez */
	{ REFUSED_BY_SOME, 0x0000e07f, 0x00008002 }, /* c.jr, c.jalr */
	{ 0 },
};

/* Before 6.12 the kernel refused some compressed branches, with which ordinary functions begin. */
static bool runs_on_older_kernel(void)
{
	static struct utsname system;

	if (!*system.release)
		uname(&system);
	return strncmp(system.machine, "riscv", 5) == 0 && strverscmp(system.release, "6.12") < 0;
}

static enum verdict judge(const struct elf *elf, struct span code, enum verdict verdict)
{
	(void)elf;
	(void)code;
	return verdict == REFUSED_BY_SOME && !runs_on_older_kernel() ? ACCEPTED : verdict;
}

static const char *const register_names[] = {
	"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
	"a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
	"s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

enum { RELOCATION_IRELATIVE = 58 }; /* not in every libc's elf.h */

const struct arch arch_riscv64 = {
	.machine = EM_RISCV,
	.abi = {
		.name = "riscv64",
		.kernels = "riscv64",
		.file_word_size = 8,
		.byte_order = ELFDATA2LSB,
		.word_size = 8,
		.stack_pointer = "sp",
		.registers = "a0-a7 s0-s11 t0-t6 ra sp gp tp epc status badaddr cause orig_a0",
		.other_names = "fp=s0 pc=epc",
		.c = { .registers = "a0 a1 a2 a3 a4 a5 a6 a7", .stack_start = 0 },
		.go_registers = "a0 a1 a2 a3 a4 a5 a6 a7 s0 s1 s2 s3 s4 s5 s6 s7",
		.go_stack_start = 8,
		.goroutine = "",
	},
	.register_names = register_names,
	.register_count = COUNT_OF(register_names),
	.go_register_release = 19,
	.relocations = { RELOCATION_IRELATIVE, R_RISCV_JUMP_SLOT, R_RISCV_64, R_RISCV_64 },
	.entry_frame = { .is_known = true, .base = 2 },
	.alignment = 2,
	.rules = rules,
	.judge = judge,
	.search_start = link_register_search,
	/* c.mv rN, ra */
	.link_register_read = { .mask = 0xf07f, .bits = 0x8006, .reach = 64, .step = 2,
				.long_bits = 3 },
};
