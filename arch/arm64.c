#include "arch/table.h"

#include "arch/arm64flow.h"
#include "arch/arm64stack.h"
#include "arch/prologue.h"
#include "arch/resultuse.h"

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
 * adr gives an address at once; adrp gives a page, and a later add or ldr the rest. The decoder
 * sees only those four, since it would forget the pages at each call or jump.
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

/* The assembler builds large constants in x27, for the next instruction. Preemption loses x27. */
static unsigned go_restartable(struct span code)
{
	const uint32_t mask = 0x1c00001f, immediate_to_x27 = 0x1000001b;
	unsigned size = 0;

	code.big_endian = false;
	while (size < 16 && (span_u32(code, size) & mask) == immediate_to_x27)
		size += 4;
	return size;
}

/* Branches, returns, adr and adrp. */
static bool is_emulated(const struct elf *elf, struct span code)
{
	struct instruction instruction;

	arm64_decoder.decode(&instruction, elf, code, 0, &(struct regstate){ 0 });
	return instruction.flow >= FLOW_RETURN || (span_u32(code, 0) & 0x1f000000) == 0x10000000;
}

void describe_arm64(struct arch *arch, struct abi *abi)
{
	abi->name = "arm64";
	abi->kernels = "aarch64";
	abi->file_word_size = 8;
	abi->word_size = 8;
	abi->stack_pointer = "sp";
	abi->result = "x0";
	abi->registers = "x0-x30 lr sp pc pstate";
	abi->other_names = "fp=x29 w0/x0 w1/x1 w2/x2 w3/x3 w4/x4 w5/x5 w6/x6 w7/x7";
	abi->c = (struct argument_places){ "x0 x1 x2 x3 x4 x5 x6 x7", 0 };
	abi->go_registers = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15";
	abi->go_stack_start = 8;
	abi->goroutine = "x28";
	abi->second_result[CONVENTION_C] = "x1";
	abi->second_result[CONVENTION_GO_REGISTERS] = "x1";

	arch->machine = EM_AARCH64;
	arch->go_register_release = 18;
	arch->relocations = (struct relocation_types){ 1032, R_AARCH64_JUMP_SLOT,
						       R_AARCH64_GLOB_DAT, R_AARCH64_ABS64 };
	arch->entry_frame = (struct entry_frame){ .is_known = true, .base = 31 };
	arch->walk = (struct walk_registers){ { 31, 29, 19, 30 }, 48, "pc sp x29 x19 x30" };
	arch->go_restartable = go_restartable;
	arch->decoder = &arm64_decoder;
	arch->switch_adds_to_label = true;
	arch->alignment = 4;
	arch->rules = rules;
	arch->is_emulated = is_emulated;
	arch->search_start = arm64_stack_search;
	arch->each_reference = each_reference;
	arch->reads_result = arm64_reads_result;
	arch->sets_result = arm64_sets_result;
	arch->follow_move = arm64_follow_move;
}
