#include "arch/arm64.h"
#include "support/memory.h"

static const struct opcode_rule rules[] = {
	{ ACCEPTED, 0xffffffff, 0xd503201f },    /* nop */
	{ ACCEPTED, 0xffffffff, 0xd50320ff },    /* xpaclri */
	{ ACCEPTED, 0xffffffbf, 0xd503211f },    /* pacia1716, pacib1716 */
	{ ACCEPTED, 0xffffff9f, 0xd503231f },    /* paciasp and its like */
	{ ACCEPTED, 0xffffff3f, 0xd503241f },    /* bti */
	{ REFUSED, 0xfffff01f, 0xd503201f },     /* other hints */
	{ REFUSED, 0xfff8f01f, 0xd500401f },     /* msr of an immediate */
	{ REFUSED, 0xfff00000, 0xd5100000 },     /* msr of a register */
	{ REFUSED, 0xffffffe0, 0xd53b4220 },     /* mrs of daif */
	{ REFUSED, 0xff000000, 0xd4000000 },     /* svc, brk */
	{ REFUSED, 0xfe000800, 0xd6000800 },     /* branches that authenticate */
	{ MISEXECUTED, 0xff000010, 0x54000010 }, /* bc.cond is stepped as if it were no branch */
	{ MISEXECUTED, 0x7e000000, 0x74000000 }, /* so is cb<cc> */
	{ MISEXECUTED, 0xffc0001f, 0x5500001f }, /* and retaasppc */
	{ REFUSED, 0x3f000000, 0x18000000 },     /* literal loads */
	{ MISEXECUTED, 0x3f000000, 0x1c000000 }, /* the same, to vector registers */
	{ REFUSED, 0x3f800000, 0x08000000 },     /* exclusive loads and stores */
	{ REFUSED, 0x3b200c00, 0x19000400 },     /* cpy, set */
	{ 0 },
};

/*
 * adr gives an address at once; adrp gives a page, and a later add or ldr the rest. Only those four
 * instructions are decoded, since the decoder would forget the pages at each call or jump.
 */
static void each_reference(const struct elf *elf, struct span code, uint64_t address,
			   address_visitor *visit, void *context)
{
	struct regstate regstate = { 0 };
	struct instruction next;

	code.big_endian = false;
	for (; code.size >= 4; code = span_from(code, 4), address += 4) {
		uint32_t word = span_u32(code, 0);

		if ((word & 0x1f000000) != 0x10000000 && word >> 22 != 0x244 && word >> 22 != 0x3e5)
			continue;
		arm64_decoder.decode(&next, elf, code, address, &regstate);
		if (next.reference)
			visit(next.reference, context);
	}
}

/*
 * Go's assembler builds large constants in x27, for the next instruction. Preemption loses x27, so
 * the runtime restarts the sequence.
 */
static unsigned go_restartable(struct span code)
{
	const uint32_t mask = 0x1c00001f, immediate_to_x27 = 0x1000001b;
	unsigned size = 0;

	code.big_endian = false;
	while (size < 16 && (span_u32(code, size) & mask) == immediate_to_x27)
		size += 4;
	return size;
}

/* The kernel emulates branches, returns, adr and adrp. */
static enum emulation emulation_at(const struct elf *elf, struct span code)
{
	struct instruction instruction;

	arm64_decoder.decode(&instruction, elf, code, 0, &(struct regstate){ 0 });
	if (instruction.flow >= FLOW_RETURN || (span_u32(code, 0) & 0x1f000000) == 0x10000000)
		return EMULATED;
	return instruction.flow == FLOW_PADDING ? EMULATED_AS_NOP : STEPPED;
}

static const char *const register_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
};

enum { RELOCATION_IRELATIVE = 1032 }; /* not in every libc's elf.h */

const struct arch arch_arm64 = {
	.machine = EM_AARCH64,
	.abi = {
		.name = "arm64",
		.kernels = "aarch64",
		.file_word_size = 8,
		.word_size = 8,
		.stack_pointer = "sp",
		.result = "x0",
		.second_result = "x1",
		.registers = "x0-x30 lr sp pc pstate",
		.other_names = "fp=x29 w0/x0 w1/x1 w2/x2 w3/x3 w4/x4 w5/x5 w6/x6 w7/x7",
		.c = { .registers = "x0 x1 x2 x3 x4 x5 x6 x7", .stack_start = 0 },
		.go_registers = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15",
		.go_stack_start = 8,
		.goroutine = "x28",
	},
	.register_names = register_names,
	.register_count = COUNT_OF(register_names),
	.go_register_release = 18,
	.relocations = { RELOCATION_IRELATIVE, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
			 R_AARCH64_ABS64 },
	.entry_frame = { .is_known = true, .base = 31 },
	.unwind = { .numbers = { 31, 29, 19, 30 }, .address_bits = 48, .names = "pc sp x29 x19 x30" },
	/* The vDSO's "mov x8, 139; svc 0", with a siginfo_t and a ucontext_t on the stack. */
	.signal_return = { { (const unsigned char *)"\x68\x11\x80\xd2\x01\0\0\xd4", 8, false }, { 560, 544, 464, 568 }, 552 },
	.go_restartable = go_restartable,
	.go_check = { .test = 9, .set = 1 << 29, .clear = 1 << 30 }, /* b.ls */
	.decoder = &arm64_decoder,
	.switch_adds_to_label = true,
	.alignment = 4,
	.rules = rules,
	.emulation_at = emulation_at,
	.nop_release = "6.13",
	.effect_of = arm64_effect_of,
	.search_start = arm64_stack_search,
	.has_no_frame = arm64_has_no_frame,
	.each_reference = each_reference,
	.reads_result = arm64_reads_result,
	.sets_result = arm64_sets_result,
	.follow_move = arm64_follow_move,
};
