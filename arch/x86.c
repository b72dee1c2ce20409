/* x86-64 and i386. */
#include "arch/table.h"

#include "arch/prologue.h"
#include "arch/x86decode.h"
#include "arch/x86flow.h"
#include "arch/x86judge.h"
#include "arch/x86stack.h"

#define REGISTERS "ax bx cx dx si di bp sp ip r8-r15 flags cs ss orig_ax"
#define OTHER_NAMES                                                                    \
	"rax=ax rbx=bx rcx=cx rdx=dx rsi=si rdi=di rbp=bp rsp=sp rip=ip rflags=flags " \
	"eax/ax ebx/bx ecx/cx edx/dx esi/si edi/di ebp/bp esp/sp eip/ip eflags/flags " \
	"r8d/r8 r9d/r9 r10d/r10 r11d/r11 r12d/r12 r13d/r13 r14d/r14 r15d/r15"

enum { DWARF_RSP = 7, DWARF_RBP = 6, DWARF_RIP = 16, DWARF_BX = 3 };
enum { DWARF_ESP = 4, DWARF_EBP = 5, DWARF_EIP = 8 };

static bool is_64_bit(const struct elf *elf)
{
	return elf->machine == EM_X86_64;
}

static enum verdict judge(const struct elf *elf, uint64_t offset)
{
	return x86_judge(span_from(elf->file, offset), is_64_bit(elf));
}

static enum stack_use search_start(const struct elf *elf, uint64_t offset, uint64_t size,
				   bool has_unwind_entry)
{
	return x86_stack_follow(elf->file, is_64_bit(elf), offset, has_unwind_entry ? 0 : size);
}

/* The return address is the word below the frame's address. */
static enum stack_use search_row(const struct elf *elf, struct span code, unsigned base,
				 uint64_t offset)
{
	bool is_wide = is_64_bit(elf);
	uint64_t distance = offset - (is_wide ? 8 : 4);

	if (base == (is_wide ? DWARF_RSP : DWARF_ESP))
		return x86_stack_search(code, is_wide, X86_SP, distance);
	if (base == (is_wide ? DWARF_RBP : DWARF_EBP))
		return x86_stack_search(code, is_wide, X86_BP, distance);
	return STACK_ORDINARY;
}

static void each_reference(const struct elf *elf, struct span code, uint64_t address,
			   address_visitor *visit, void *context)
{
	struct x86_instruction next;
	uint64_t got = 0; /* i386 has no relative addresses, and keeps this in a register instead */

	if (!is_64_bit(elf))
		elf_dynamic_value(elf, DT_PLTGOT, &got);
	for (uint64_t at = 0; at < code.size; at += next.length) {
		x86_decode(&next, span_from(code, at), is_64_bit(elf));

		uint64_t displacement = (uint64_t)(int64_t)next.displacement;

		if (next.has_displacement_alone)
			visit(is_64_bit(elf) ? address + at + next.length + displacement
					     : (uint32_t)displacement,
			      context);
		else if (got && next.displacement < 0 &&
			 (next.index != X86_NO_REGISTER ||
			  (next.base != X86_SP && next.base != X86_BP)))
			visit(got + displacement, context);
		if (elf->type != ET_EXEC || (next.opcode >> 3 != 0xb8 >> 3 && next.opcode != 0xc7))
			continue;
		/* mov of a constant, which may have 8 bytes */
		visit(next.opcode != 0xc7 && next.length == 10 ? span_u64(code, at + 2)
							       : (uint32_t)next.immediate,
		      context);
	}
}

/* For both classes: x32 is a 32-bit file with these registers and stack slots. */
void describe_x86_64(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){
		.name = "x86-64",
		.kernels = "x86_64",
		.byte_order = ELFDATA2LSB,
		.word_size = 8,
		.stack_pointer = "sp",
		.result = "ax",
		.registers = REGISTERS,
		.other_names = OTHER_NAMES,
		.c = { "di si dx cx r8 r9", 8 },
		.go_registers = { "ax bx cx di si r8 r9 r10 r11", 8 },
		.go_stack = { "", 8 },
		.goroutine = "r14",
		.second_result = { "dx", "bx" },
	};
	*arch = (struct arch){
		.machine = EM_X86_64,
		.go_register_release = 17,
		.cpu_levels = "cx16 lahf_lm popcnt pni ssse3 sse4_1 sse4_2 x86-64-v2/ "
			      "avx avx2 bmi1 bmi2 f16c fma abm movbe x86-64-v3/ "
			      "avx512f avx512bw avx512cd avx512dq avx512vl x86-64-v4/",
		.relocations = { R_X86_64_IRELATIVE, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT,
				 R_X86_64_64 },
		.entry_frame = { .is_known = true, .base = DWARF_RSP, .offset = 8 },
		.walk = { { DWARF_RSP, DWARF_RBP, DWARF_BX, DWARF_RIP }, 64, "ip sp bp bx" },
		.least_popped = 8,
		.most_popped = 8,
		.decoder = &x86_decoder,
		.judge = judge,
		.search_start = search_start,
		.search_row = search_row,
		.each_reference = each_reference,
		.follow_move = x86_follow_move,
	};
}

void describe_i386(struct arch *arch, struct abi *abi)
{
	*abi = (struct abi){
		.name = "i386",
		.kernels = "x86_64 i386 i486 i586 i686",
		.file_word_size = 4,
		.byte_order = ELFDATA2LSB,
		.word_size = 4,
		.stack_pointer = "sp",
		.result = "ax",
		.registers = REGISTERS " ds es fs gs",
		.other_names = OTHER_NAMES,
		.c = { "", 4 },
		.go_stack = { "", 4 },
	};
	*arch = (struct arch){
		.machine = EM_386,
		.relocations = { R_386_IRELATIVE, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_32 },
		.entry_frame = { .is_known = true, .base = DWARF_ESP, .offset = 4 },
		.walk = { { DWARF_ESP, DWARF_EBP, DWARF_BX, DWARF_EIP }, 32, "ip sp bp bx" },
		.least_popped = 4,
		.most_popped = 4 + UINT16_MAX, /* `ret N` pops arguments too */
		.decoder = &x86_decoder,
		.judge = judge,
		.search_start = search_start,
		.search_row = search_row,
		.each_reference = each_reference,
		.follow_move = x86_follow_move,
	};
}
