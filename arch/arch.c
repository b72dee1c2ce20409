#include "arch/arch.h"

#include <sys/utsname.h>

#include "support/report.h"

#define X86_NAMES                                                                      \
	"rax=ax rbx=bx rcx=cx rdx=dx rsi=si rdi=di rbp=bp rsp=sp rip=ip rflags=flags " \
	"eax/ax ebx/bx ecx/cx edx/dx esi/si edi/di ebp/bp esp/sp eip/ip eflags/flags " \
	"r8d/r8 r9d/r9 r10d/r10 r11d/r11 r12d/r12 r13d/r13 r14d/r14 r15d/r15"
#define PPC64_GO "r3 r4 r5 r6 r7 r8 r9 r10 r14 r15 r16 r17"
#define PPC_C "r3 r4 r5 r6 r7 r8 r9 r10"
#define PPC_NAMES "sp=r1 lr=link pc=nip"

/* clang-format off */
static const struct arch architectures[] = {
	{ EM_X86_64, 8, ELFDATA2LSB, 8, "x86-64", "x86_64", "sp", X86_NAMES,
	  { "di si dx cx r8 r9", 8 }, { "ax bx cx di si r8 r9 r10 r11", 8 } },
	{ EM_386, 4, ELFDATA2LSB, 4, "i386", "x86_64 i386 i486 i586 i686", "sp", X86_NAMES,
	  { "", 4 }, { NULL, 0 } },
	{ EM_AARCH64, 8, ELFDATANONE, 8, "arm64", "aarch64", "sp",
	  "fp=x29 w0/x0 w1/x1 w2/x2 w3/x3 w4/x4 w5/x5 w6/x6 w7/x7",
	  { "x0 x1 x2 x3 x4 x5 x6 x7", 0 },
	  { "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15", 8 } },
	/* An arm64 kernel runs 32-bit programs but refuses to probe them. */
	{ EM_ARM, 4, ELFDATANONE, 4, "arm", "arm", "sp", "r11=fp r12=ip r13=sp r14=lr r15=pc",
	  { "r0 r1 r2 r3", 0 }, { NULL, 0 } },
	/* ELFv2, then ELFv1, whose frame has a longer header: arch_of() tells them apart. */
	{ EM_PPC64, 8, ELFDATANONE, 32, "ppc64", "ppc64", "r1", PPC_NAMES,
	  { PPC_C, 96 }, { PPC64_GO, 32 } },
	{ EM_PPC64, 8, ELFDATA2MSB, 32, "ppc64", "ppc64", "r1", PPC_NAMES,
	  { PPC_C, 112 }, { PPC64_GO, 32 } },
	{ EM_PPC, 4, ELFDATA2MSB, 0, "ppc", "ppc", "r1", PPC_NAMES,
	  { PPC_C, 8 }, { NULL, 0 } },
	{ EM_S390, 8, ELFDATA2MSB, 8, "s390x", "s390x", "r15", "sp=r15",
	  { "r2 r3 r4 r5 r6", 160 }, { "r2 r3 r4 r5 r6 r7 r8 r9", 8 } },
	{ EM_RISCV, 8, ELFDATA2LSB, 8, "riscv64", "riscv64", "sp", "fp=s0 pc=epc",
	  { "a0 a1 a2 a3 a4 a5 a6 a7", 0 },
	  { "a0 a1 a2 a3 a4 a5 a6 a7 s0 s1 s2 s3 s4 s5 s6 s7", 8 } },
	{ EM_LOONGARCH, 8, ELFDATA2LSB, 8, "loongarch", "loongarch", "r3",
	  "ra=r1 sp=r3 fp=r22 pc=csr_era a0=r4 a1=r5 a2=r6 a3=r7 a4=r8 a5=r9 a6=r10 a7=r11",
	  { "r4 r5 r6 r7 r8 r9 r10 r11", 0 },
	  { "r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19", 8 } },
	{ EM_MIPS, 0, ELFDATANONE, 0, "mips", "mips", "", "", { NULL, 0 }, { NULL, 0 } },
	{ EM_SPARCV9, 0, ELFDATA2MSB, 0, "sparc64", "sparc64", "", "", { NULL, 0 }, { NULL, 0 } },
};
/* clang-format on */

const struct arch *arch_of(const struct elf *elf)
{
	unsigned byte_order = elf->file.big_endian ? ELFDATA2MSB : ELFDATA2LSB;

	for (const struct arch *arch = architectures;
	     arch < architectures + COUNT_OF(architectures); arch++) {
		/* x32 is a 32-bit file with x86-64's registers and stack slots. */
		bool size_fits = !arch->word_size || arch->word_size == elf->word_size ||
				 arch->machine == EM_X86_64;

		if (arch->machine == elf->machine && size_fits &&
		    (arch->byte_order == ELFDATANONE || arch->byte_order == byte_order))
			return elf_has_descriptors(elf) ? arch + 1 : arch;
	}
	return NULL;
}

const char *arch_check_kernel(const struct elf *elf)
{
	const struct arch *arch = arch_of(elf);
	const char *prefix = arch ? arch->kernels : "";
	struct utsname kernel;

	uname(&kernel);
	if (elf->file.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		prefix = "";
	while (*prefix) {
		size_t length = strcspn(prefix, " ");

		if (strncmp(kernel.machine, prefix, length) == 0)
			return NULL;
		prefix += length + (prefix[length] == ' ');
	}
	return failure(
		"is for another architecture (%s) than this %s kernel can probe; only -l and -n work",
		arch ? arch->name : "unknown", kernel.machine);
}

struct argument_places arch_argument_places(const struct arch *arch, enum convention convention)
{
	if (arch && convention == CONVENTION_C)
		return arch->c;
	if (arch && convention == CONVENTION_GO_REGISTERS)
		return arch->go;
	if (arch && convention == CONVENTION_GO_STACK && arch->go_stack_start)
		return (struct argument_places){ "", arch->go_stack_start };
	return (struct argument_places){ 0 };
}
