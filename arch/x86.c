/* x86-64 and i386. */
#include "arch/table.h"

#include "arch/x86.h"
#include "arch/x86decode.h"
#include "support/memory.h"

#define REGISTERS "ax bx cx dx si di bp sp ip r8-r15 flags cs ss orig_ax"
#define OTHER_NAMES                                                                    \
	"rax=ax rbx=bx rcx=cx rdx=dx rsi=si rdi=di rbp=bp rsp=sp rip=ip rflags=flags " \
	"eax/ax ebx/bx ecx/cx edx/dx esi/si edi/di ebp/bp esp/sp eip/ip eflags/flags " \
	"r8d/r8 r9d/r9 r10d/r10 r11d/r11 r12d/r12 r13d/r13 r14d/r14 r15d/r15"

enum { DWARF_RSP = 7, DWARF_RBP = 6, DWARF_RIP = 16, DWARF_BX = 3 };
enum { DWARF_ESP = 4, DWARF_EBP = 5, DWARF_EIP = 8 };

static void each_reference(const struct elf *elf, struct span code, uint64_t address,
			   address_visitor *visit, void *context)
{
	struct x86_instruction next;
	bool is_64_bit = elf->machine == EM_X86_64;
	uint64_t got = 0; /* i386 has no relative addresses, and counts from the GOT */

	if (!is_64_bit)
		elf_dynamic_value(elf, DT_PLTGOT, &got);
	for (uint64_t at = 0; at < code.size; at += next.length) {
		x86_decode(&next, span_from(code, at), is_64_bit);

		uint64_t displacement = (uint64_t)(int64_t)next.displacement;

		if (next.has_displacement_alone)
			visit(is_64_bit ? address + at + next.length + displacement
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

static const char *const x86_64_registers[] = {
	"ax", "dx", "cx",  "bx",  "si",  "di",  "bp",  "sp",
	"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
};

static const struct cpu_level x86_64_levels[] = {
	{ "x86-64-v2", "cx16 lahf_lm popcnt pni ssse3 sse4_1 sse4_2" },
	{ "x86-64-v3", "avx avx2 bmi1 bmi2 f16c fma abm movbe" },
	{ "x86-64-v4", "avx512f avx512bw avx512cd avx512dq avx512vl" },
};

/* What x86-64 and i386 have in common. */
#define SHARED_HOOKS                                                                       \
	.decoder = &x86_decoder, .judge = x86_probeable, .emulation_at = x86_emulation_at, \
	.nop_release = "6.16", .go_check = { .test = 6, .clear = 0x41 },                   \
	/* jbe */ .effect_of = x86_effect_of, .search_start = x86_stack_follow,            \
	.search_row = x86_stack_search, .each_reference = each_reference,                  \
	.reads_result = x86_reads_result, .sets_result = x86_sets_result,                  \
	.follow_move = x86_follow_move

/* For both ELF classes: x32 is a 32-bit file with these registers and stack slots. */
const struct arch arch_x86_64 = {
	.machine = EM_X86_64,
	.has_room_for_push = true,
	.abi = {
		.name = "x86-64",
		.kernels = "x86_64",
		.byte_order = ELFDATA2LSB,
		.word_size = 8,
		.stack_pointer = "sp",
		.result = "ax",
		.second_result = "dx",
		.registers = REGISTERS,
		.other_names = OTHER_NAMES,
		.c = { .registers = "di si dx cx r8 r9", .stack_start = 8 },
		.go_registers = "ax bx cx di si r8 r9 r10 r11",
		.go_stack_start = 8,
		.goroutine = "r14",
	},
	.register_names = x86_64_registers,
	.register_count = COUNT_OF(x86_64_registers),
	.go_register_release = 17,
	.cpu_levels = x86_64_levels,
	.cpu_level_count = COUNT_OF(x86_64_levels),
	.relocations = { R_X86_64_IRELATIVE, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64 },
	.entry_frame = { .is_known = true, .base = DWARF_RSP, .offset = 8 },
	.unwind = {
		.numbers = { DWARF_RSP, DWARF_RBP, DWARF_BX, DWARF_RIP },
		.address_bits = 64,
		.names = "ip sp bp bx",
	},
	/* musl's "mov $15, %rax; syscall", with a ucontext_t on the stack. */
	.signal_return = { { (const unsigned char *)"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, false }, { 160, 120, 128, 168 }, 0 },
	.least_popped = 8,
	.most_popped = 8,
	.quirk_at = x86_quirk_at,
	SHARED_HOOKS,
};

static const char *const i386_registers[] = { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" };

const struct arch arch_i386 = {
	.machine = EM_386,
	.abi = {
		.name = "i386",
		.kernels = "x86_64 i386 i486 i586 i686",
		.file_word_size = 4,
		.byte_order = ELFDATA2LSB,
		.word_size = 4,
		.stack_pointer = "sp",
		.result = "ax",
		.second_result = "dx",
		.registers = REGISTERS " ds es fs gs",
		.other_names = OTHER_NAMES,
		.c = { .registers = "", .stack_start = 4 },
		.go_stack_start = 4,
		.goroutine = "",
	},
	.register_names = i386_registers,
	.register_count = COUNT_OF(i386_registers),
	.relocations = { R_386_IRELATIVE, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_32 },
	.entry_frame = { .is_known = true, .base = DWARF_ESP, .offset = 4 },
	.unwind = {
		.numbers = { DWARF_ESP, DWARF_EBP, DWARF_BX, DWARF_EIP },
		.address_bits = 32,
		.names = "ip sp bp bx",
	},
	.least_popped = 4,
	.most_popped = 4 + UINT16_MAX, /* `ret N` pops arguments too */
	SHARED_HOOKS,
};
