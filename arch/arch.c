#include "arch/table.h"

#include <sys/utsname.h>

#include "arch/registers.h"
#include "support/report.h"
#include "support/strview.h"

static void describe_unknown(struct arch *arch, struct abi *abi)
{
	(void)arch;
	abi->name = "unknown";
	abi->kernels = "";
}

/* The first that suits a file is its architecture, and the last takes all others. */
static arch_describer *const describers[] = {
	describe_x86_64, describe_i386,    describe_arm64,   describe_arm,     describe_ppc64_elfv1,
	describe_ppc64,  describe_ppc,     describe_s390x,   describe_riscv64, describe_loongarch,
	describe_mips,   describe_sparc64, describe_unknown,
};

static struct arch architectures[COUNT_OF(describers)];
static struct arch *const unknown = &architectures[COUNT_OF(describers) - 1];

static void describe_all(void)
{
	for (size_t i = 0; i < COUNT_OF(describers); i++) {
		struct arch *arch = &architectures[i];
		struct abi *abi = &arch->abi;

		arch->register_count = REGISTER_COUNT;
		arch->register_names = abi->other_names = abi->goroutine = "";
		describers[i](arch, abi);
		if (!abi->kernels)
			abi->kernels = abi->name;
	}
}

const struct arch *arch_of(const struct elf *elf)
{
	const struct arch *arch = architectures;

	if (!arch->machine)
		describe_all();
	while (arch->machine &&
	       (arch->machine != elf->machine || (arch->suits && !arch->suits(elf))))
		arch++;
	return arch;
}

const struct abi *abi_of(const struct elf *elf)
{
	const struct abi *abi = &arch_of(elf)->abi;
	unsigned byte_order = elf->file.big_endian ? ELFDATA2MSB : ELFDATA2LSB;

	if ((abi->file_word_size && abi->file_word_size != elf->word_size) ||
	    (abi->byte_order && abi->byte_order != byte_order))
		return &unknown->abi;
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

const char *arch_check_kernel(const struct elf *elf)
{
	const struct abi *abi = abi_of(elf);
	const char *prefixes = abi->kernels;
	struct utsname kernel;

	uname(&kernel);
	if (elf->file.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		prefixes = "";
	for (struct strview prefix; (prefix = strview_next_word(&prefixes)).length;)
		if (strncmp(kernel.machine, prefix.start, prefix.length) == 0)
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

const char *arch_instruction_hazard(const struct elf *elf, uint64_t offset)
{
	const struct arch *arch = arch_of(elf);
	struct span code = arch_code_at(elf, offset);
	enum verdict verdict = ACCEPTED;

	if (arch->rules)
		verdict = offset & (arch->alignment - 1U)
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
