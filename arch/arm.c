#include "arch/table.h"

static const struct opcode_rule rules[] = {
	{ ACCEPTED, 0xfc300000, 0xf4100000 }, /* pld, pli */
	{ ACCEPTED, 0xfe000000, 0xfa000000 }, /* blx to a label */
	{ REFUSED, 0xf0000000, 0xf0000000 },  /* NEON, barriers */
	{ REFUSED, 0x0c000000, 0x0c000000 },  /* VFP, coprocessors, svc */
	{ ACCEPTED, 0x0ff000f0, 0x01000000 }, /* mrs */
	{ ACCEPTED, 0x0ff000d0, 0x01200010 }, /* bx, blx */
	{ ACCEPTED, 0x0ff000f0, 0x01600010 }, /* clz */
	{ ACCEPTED, 0x0f9000f0, 0x01000050 }, /* qadd and its like */
	{ REFUSED, 0x0f900080, 0x01000000 },  /* msr, bkpt, crc32 */
	{ REFUSED, 0x0f0000f0, 0x01000090 },  /* exclusive loads and stores */
	{ ACCEPTED, 0x0fff00f8, 0x03200000 }, /* nop, yield */
	{ REFUSED, 0x0fb00000, 0x03200000 },  /* other hints, msr */
	{ REFUSED, 0x0fd000f0, 0x07100010 },  /* sdiv, udiv */
	{ REFUSED, 0x0ff000f0, 0x07f000f0 },  /* udf */
	{ REFUSED, 0x0e00c000, 0x0800c000 },  /* ldm and stm of both lr and pc */
	{ 0 },
};

const struct arch arch_arm = {
	.machine = EM_ARM,
	.abi = {
		.name = "arm",
		.kernels = "arm", /* arm64's kernel runs such programs, but refuses to probe them */
		.file_word_size = 4,
		.word_size = 4,
		.stack_pointer = "sp",
		.registers = "r0-r10 fp ip sp lr pc cpsr ORIG_r0",
		.other_names = "r11=fp r12=ip r13=sp r14=lr r15=pc",
		.c = { .registers = "r0 r1 r2 r3", .stack_start = 0 },
		.go_stack_start = 4,
		.goroutine = "",
	},
	.register_names = numbered_registers,
	.register_count = 16,
	.relocations = { R_ARM_IRELATIVE, R_ARM_JUMP_SLOT, R_ARM_GLOB_DAT, R_ARM_ABS32 },
	.has_thumb_bit = true,
	.entry_frame = { .is_known = true, .base = 13 },
	.alignment = 4,
	.rules = rules,
	.search_start = link_register_search,
	/* mov rN, lr */
	.link_register_read = { .mask = 0xffff0fff, .bits = 0xe1a0000e, .reach = 8, .step = 4 },
};
