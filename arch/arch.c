#include "arch/table.h"

#include <sys/utsname.h>

#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

/* Linux has uprobes for MIPS and SPARC, but their conventions are not described here. */
static const struct arch arch_mips = {
	.machine = EM_MIPS,
	.abi = { .name = "mips", .kernels = "mips", .other_names = "", .goroutine = "" },
	.register_names = numbered_registers,
	.register_count = REGISTER_COUNT,
};

static const struct arch arch_sparc64 = {
	.machine = EM_SPARCV9,
	.abi = {
		.name = "sparc64",
		.kernels = "sparc64",
		.byte_order = ELFDATA2MSB,
		.other_names = "",
		.goroutine = "",
	},
	.register_names = numbered_registers,
	.register_count = REGISTER_COUNT,
};

static const struct arch arch_unknown = {
	.abi = { .name = "unknown", .kernels = "", .other_names = "", .goroutine = "" },
	.register_names = numbered_registers,
	.register_count = REGISTER_COUNT,
};

/* The first that suits a file is its architecture. */
static const struct arch *const architectures[] = {
	&arch_x86_64, &arch_i386,  &arch_arm64,   &arch_arm,       &arch_ppc64_elfv1, &arch_ppc64,
	&arch_ppc,    &arch_s390x, &arch_riscv64, &arch_loongarch, &arch_mips,        &arch_sparc64,
};

const struct arch *arch_of(const struct elf *elf)
{
	for (size_t i = 0; i < COUNT_OF(architectures); i++) {
		const struct arch *arch = architectures[i];

		if (arch->machine == elf->machine && (!arch->suits || arch->suits(elf)))
			return arch;
	}
	return &arch_unknown;
}

const struct abi *abi_of(const struct elf *elf)
{
	const struct abi *abi = &arch_of(elf)->abi;
	unsigned byte_order = elf->file.big_endian ? ELFDATA2MSB : ELFDATA2LSB;

	if ((abi->file_word_size && abi->file_word_size != elf->word_size) ||
	    (abi->byte_order && abi->byte_order != byte_order))
		return &arch_unknown.abi;
	return abi;
}

struct argument_places abi_argument_places(const struct abi *abi, enum convention convention)
{
	struct argument_places places = { NULL, abi->go_stack_start };

	if (convention == CONVENTION_C)
		return abi->c;
	if (convention == CONVENTION_GO_REGISTERS)
		places.registers = abi->go_registers;
	if (convention == CONVENTION_GO_STACK && places.stack_start)
		places.registers = "";
	return places;
}

struct strview abi_further_result(const struct abi *abi, enum convention convention,
				  uint64_t distance)
{
	/* Go returns in the registers that it takes arguments in. */
	const char *names = convention == CONVENTION_GO_REGISTERS ? abi->go_registers : NULL;

	if (convention == CONVENTION_C && distance == 1 && abi->second_result)
		return strview_of(abi->second_result);
	for (struct strview name; names && (name = strview_next_word(&names)).length;)
		if (!distance--)
			return name;
	return (struct strview){ 0 };
}

const char *arch_check_kernel(const struct elf *elf)
{
	const struct abi *abi = abi_of(elf);
	bool has_our_byte_order = elf->file.big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	struct utsname kernel;

	uname(&kernel);
	if (has_our_byte_order && wordlist_has_prefix_of(abi->kernels, kernel.machine))
		return NULL;
	return failure(
		"is for another architecture (%s) than this %s kernel can probe; only -l and -n work",
		abi->name, kernel.machine);
}

/* On arm64, and under arm's BE8, instructions are little-endian even where data is not. */
struct span arch_code_at(const struct elf *elf, uint64_t offset)
{
	struct span code = span_from(elf->file, offset);

	if (elf->machine == EM_AARCH64 || (elf->machine == EM_ARM && elf->flags & EF_ARM_BE8))
		code.big_endian = false;
	return code;
}

unsigned rules_apply(const struct opcode_rule *rules, uint32_t word)
{
	while ((word & rules->mask) != rules->bits)
		rules++;
	return rules->meaning;
}

enum stack_use link_register_search(const struct elf *elf, uint64_t offset, uint64_t size,
				    bool has_unwind_entry)
{
	const struct link_register_read *read = &arch_of(elf)->link_register_read;
	unsigned at = 0;

	(void)has_unwind_entry;
	do {
		uint32_t word = span_u32(arch_code_at(elf, offset), at);

		if ((word & read->mask) == read->bits)
			return STACK_USES_RETURN_ADDRESS;
		if (read->long_bits && !(~word & read->long_bits))
			at += read->step;
		at += read->step;
	} while (at < read->reach && at < size);
	return STACK_ORDINARY;
}

const char *arch_instruction_hazard(const struct elf *elf, uint64_t offset)
{
	const struct arch *arch = arch_of(elf);
	struct span code = arch_code_at(elf, offset);
	enum verdict verdict = ACCEPTED;

	if (arch->rules)
		verdict = offset & (arch->alignment - 1)
				  ? MISALIGNED
				  : rules_apply(arch->rules, span_u32(code, 0));
	switch (arch->judge ? arch->judge(elf, code, verdict) : verdict) {
	case REFUSED:
		return "the kernel refuses its first instruction";
	case REFUSED_BY_SOME:
		return "some kernels refuse its first instruction";
	case MISEXECUTED:
		return "the kernel would run its first instruction wrongly";
	case REPEATED:
		return "its first instruction repeats, and each round would be a hit";
	case MISALIGNED:
		return "its first instruction is not aligned";
	default:
		return NULL;
	}
}
