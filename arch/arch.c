#include "arch/table.h"

#include <sys/utsname.h>

#include "support/report.h"
#include "support/word.h"

/* The first that suits a file is its architecture. */
static const struct arch *const architectures[] = {
	&arch_x86_64, &arch_i386,  &arch_arm64,   &arch_arm,       &arch_ppc64_elfv1, &arch_ppc64,
	&arch_ppc,    &arch_s390x, &arch_riscv64, &arch_loongarch, &arch_mips,        &arch_sparc64,
};

static const struct abi unknown_abi = { .name = "unknown", .kernels = "", .other_names = "" };
static const struct arch unknown_arch = { .abi = &unknown_abi };

const struct arch *arch_of(const struct elf *elf)
{
	for (size_t i = 0; i < COUNT_OF(architectures); i++) {
		const struct arch *arch = architectures[i];

		if (arch->machine == elf->machine && (!arch->suits || arch->suits(elf)))
			return arch;
	}
	return &unknown_arch;
}

const struct abi *abi_of(const struct elf *elf)
{
	const struct abi *abi = arch_of(elf)->abi;
	unsigned byte_order = elf->file.big_endian ? ELFDATA2MSB : ELFDATA2LSB;

	if ((abi->file_word_size && abi->file_word_size != elf->word_size) ||
	    (abi->byte_order && abi->byte_order != byte_order))
		return &unknown_abi;
	return abi;
}

struct argument_places abi_argument_places(const struct abi *abi, enum convention convention)
{
	switch (convention) {
	case CONVENTION_C:
		return abi->c;
	case CONVENTION_GO_REGISTERS:
		return abi->go_registers;
	case CONVENTION_GO_STACK:
		return abi->go_stack;
	default:
		return (struct argument_places){ 0 };
	}
}

const char *arch_check_kernel(const struct elf *elf)
{
	const struct abi *abi = abi_of(elf);
	const char *prefixes = abi->kernels;
	struct utsname kernel;

	uname(&kernel);
	if (elf->file.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		prefixes = "";
	for (struct word prefix; (prefix = word_next(&prefixes)).length;)
		if (strncmp(kernel.machine, prefix.start, prefix.length) == 0)
			return NULL;
	return failure(
		"is for another architecture (%s) than this %s kernel can probe; only -l and -n work",
		abi->name, kernel.machine);
}

const char *arch_instruction_hazard(const struct elf *elf, uint64_t offset)
{
	const struct arch *arch = arch_of(elf);

	switch (arch->judge ? arch->judge(elf, offset) : ACCEPTED) {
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
