#include "arch/table.h"

#include <sys/utsname.h>

#include "support/report.h"
#include "support/word.h"

struct architecture {
	const struct architecture *next;
	struct arch arch;
	struct abi abi;
};

/* The first that suits a file is its architecture, and the last takes all others. */
static const struct architecture *architectures;
static const struct abi *unknown_abi;

static void describe_unknown(struct arch *arch, struct abi *abi)
{
	(void)arch;
	*abi = (struct abi){ .name = "unknown", .kernels = "", .other_names = "" };
	unknown_abi = abi;
}

static void prepend(arch_describer *describe)
{
	struct architecture *first = allocate(1, sizeof(*first));

	describe(&first->arch, &first->abi);
	first->arch.abi = &first->abi;
	first->next = architectures;
	architectures = first;
}

static void describe_all(void)
{
	prepend(describe_unknown);
	prepend(describe_sparc64);
	prepend(describe_mips);
	prepend(describe_loongarch);
	prepend(describe_riscv64);
	prepend(describe_s390x);
	prepend(describe_ppc);
	prepend(describe_ppc64);
	prepend(describe_ppc64_elfv1);
	prepend(describe_arm);
	prepend(describe_arm64);
	prepend(describe_i386);
	prepend(describe_x86_64);
}

const struct arch *arch_of(const struct elf *elf)
{
	if (!architectures)
		describe_all();
	for (const struct architecture *at = architectures;; at = at->next) {
		const struct arch *arch = &at->arch;

		if (!at->next ||
		    (arch->machine == elf->machine && (!arch->suits || arch->suits(elf))))
			return arch;
	}
}

const struct abi *abi_of(const struct elf *elf)
{
	const struct abi *abi = arch_of(elf)->abi;
	unsigned byte_order = elf->file.big_endian ? ELFDATA2MSB : ELFDATA2LSB;

	if ((abi->file_word_size && abi->file_word_size != elf->word_size) ||
	    (abi->byte_order && abi->byte_order != byte_order))
		return unknown_abi;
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
