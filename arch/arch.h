/* Each architecture's registers and calling conventions, in the kernel's names. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "formats/gotable.h"

struct argument_places {
	const char *registers; /* space-separated, in order; NULL if the convention is not known */
	uint8_t stack_start;   /* from the stack pointer at entry to the first one on the stack */
};

struct arch {
	uint16_t machine;
	uint8_t word_size;      /* of a register and a stack slot */
	uint8_t byte_order;     /* ELFDATA2LSB, ELFDATA2MSB, or ELFDATANONE for both */
	uint8_t go_stack_start; /* where Go passes all arguments on the stack */
	const char *name;
	const char *kernels; /* prefixes of `uname -m` that can probe it */
	const char *stack_pointer;
	const char *other_names; /* NAME=KERNELS_NAME, or NAME/KERNELS_NAME for its low half */
	struct argument_places c, go;
};

/* NULL for an architecture that Linux has no uprobes for. */
const struct arch *arch_of(const struct elf *elf);

/* Returns NULL if this kernel can probe the file, or else why not. */
const char *arch_check_kernel(const struct elf *elf);

struct argument_places arch_argument_places(const struct arch *arch, enum convention convention);

#endif
