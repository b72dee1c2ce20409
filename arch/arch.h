/*
 * All that depends on the processor. Each architecture is one constant `struct arch`,
 * and no code outside this folder asks which machine a file is for.
 */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "arch/instruction.h"

enum convention {
	CONVENTION_C,
	CONVENTION_GO_REGISTERS,
	CONVENTION_GO_STACK, /* old releases, some architectures, and assembly functions */
	CONVENTION_GO_UNKNOWN,
	CONVENTION_COUNT,
};

struct argument_places {
	const char *registers; /* space-separated, in order; NULL if the convention is not known */
	unsigned stack_start;  /* from the stack pointer at entry to the first one on the stack */
};

/* Registers, in the kernel's names, and calling conventions. */
struct abi {
	const char *name;
	const char *kernels;     /* prefixes of `uname -m` that can probe it */
	unsigned file_word_size; /* of the files that follow it, or 0 for both classes */
	unsigned byte_order;     /* of those files: ELFDATA2LSB, ELFDATA2MSB, or 0 for both */
	unsigned word_size;      /* of a register and a stack slot */
	unsigned go_stack_start; /* as for `c`; 0 if Go's conventions are not known */
	const char *stack_pointer;
	const char *result;      /* the register that a return leaves it in; known where there is a
				    decoder */
	const char *registers;   /* all that the kernel reads, with ranges as r8-r15; or NULL */
	const char *other_names; /* NAME=KERNELS_NAME, or NAME/KERNELS_NAME for its low half */
	struct argument_places c;
	const char *go_registers; /* as for `c` */
	const char *goroutine;    /* the register that holds it, with such arguments; or "" */
	const char *second_result[CONVENTION_COUNT]; /* the register for a result's second word */
};

/* The registers that a walk up the stack keeps track of. Some frames are based on the spare one. */
enum { WALK_SP, WALK_FP, WALK_SPARE, WALK_RETURN, WALK_REGISTERS };

/*
 * The kernel puts a breakpoint over the instruction, and on each hit either emulates it or
 * single-steps a copy. What it refuses never fires, and what it mistakes corrupts the program.
 * Verdicts follow arch_uprobe_analyze_insn() of Linux 6.1 and 6.12, less the privileged
 * instructions. A table of them ends in zeros, and so accepts the rest.
 */
enum verdict { ACCEPTED, REFUSED, REFUSED_BY_SOME, MISEXECUTED, REPEATED, MISALIGNED };

/* A row of a table that classifies instructions by their first four bytes. */
struct opcode_rule {
	unsigned meaning; /* from an enum that goes with the table */
	uint32_t mask, bits;
};

/* Instructions that only some kernels get wrong. */
enum quirk {
	QUIRK_NONE,
	QUIRK_LONG_NOP, /* which the kernel may replace by a call of its own */
	QUIRK_CALL,     /* for which it pushes the return address itself */
};

/* Whether code does more with its return address than return to it. */
enum stack_use { STACK_ORDINARY, STACK_USES_RETURN_ADDRESS, STACK_SWITCHED };

/* How a function shows that it wants its return address: it copies the link register early on. */
struct link_register_read {
	uint32_t mask, bits;
	unsigned reach;     /* how far into a function it is sought */
	unsigned step;      /* the length of an instruction, or of the shortest kind */
	uint32_t long_bits; /* if not 0: an instruction with all of these set is twice as long */
};

/* A folder of glibc-hwcaps, and the flags of /proc/cpuinfo that it needs beyond the level before.
 */
struct cpu_level {
	const char *name, *flags;
};

struct prologue;

typedef void address_visitor(uint64_t address, void *context);

/* A hook is NULL where the architecture has no such thing, or where it is not known. */
struct arch {
	uint16_t machine;
	struct abi abi;                       /* read it through abi_of() */
	bool (*suits)(const struct elf *elf); /* where one machine has several of these */

	/* The kernel's names of the integer registers, by DWARF's number. */
	const char *const *register_names;
	unsigned register_count;

	unsigned go_register_release; /* N of the first Go 1.N with arguments in registers, or 0 */
	unsigned alignment;           /* of instructions, where there are `rules` */

	/* The unwind rule right after a call: DWARF's number of the stack pointer, plus an offset.
	 */
	struct entry_frame {
		bool is_known;
		uint8_t base, offset;
	} entry_frame;

	/* The types of the relocations that leave a function's address in a word, or zeros. */
	struct relocation_types {
		uint32_t irelative, jump_slot, global_data, absolute;
	} relocations;

	struct walk_registers {
		uint8_t numbers[WALK_REGISTERS]; /* DWARF's */
		unsigned address_bits;           /* of a return address; more are its signature */
		/* The kernel's, in that order, but for the instruction pointer first; or NULL. */
		const char *names;
	} walk;
	unsigned least_popped, most_popped; /* how far a return moves the stack pointer up */

	const struct decoder *decoder;

	/* These give verdicts. The hook gets that of the rules, and has the last word. */
	const struct opcode_rule *rules;
	enum verdict (*judge)(const struct elf *elf, struct span code, enum verdict verdict);
	enum quirk (*quirk_at)(const struct elf *elf, struct span code);

	/* Whether the kernel emulates the instruction, which is far quicker than a single step. */
	bool (*is_emulated)(const struct elf *elf, struct span code);

	/*
	 * Looks at the start of the function at `offset`, whose `size` may be 0. If it has an
	 * unwind entry, search_row() sees the rest.
	 */
	enum stack_use (*search_start)(const struct elf *elf, uint64_t offset, uint64_t size,
				       bool has_unwind_entry);

	/* Looks at code throughout which the frame's address is DWARF register `base` + `offset`.
	 */
	enum stack_use (*search_row)(const struct elf *elf, struct span code, unsigned base,
				     uint64_t offset);

	/* Visits each constant address that `code`, which lies at `address`, takes or loads from.
	 */
	void (*each_reference)(const struct elf *elf, struct span code, uint64_t address,
			       address_visitor *visit, void *context);

	/* Whether the code after the direct call that `code` starts with surely reads its result.
	 */
	bool (*reads_result)(const struct elf *elf, struct span code);

	/* Whether some instruction of the code surely sets the register of a result. */
	bool (*sets_result)(const struct elf *elf, struct span code);

	/* Applies one instruction and gives its length, or 0 where prologue_follow() must stop. */
	unsigned (*follow_move)(struct prologue *prologue, struct span code);

	struct link_register_read link_register_read; /* for link_register_search() */
	bool switch_adds_to_label; /* of its function, and not to the address of its table */

	/* From a function's symbol to the first instruction that every call runs. */
	bool has_thumb_bit; /* the lowest of an address */
	uint32_t descriptor_relocation;
	const char *descriptor_section; /* where symbols name a pointer to the code; or NULL */
	unsigned (*local_entry_of_symbol)(const struct elf_symbol *symbol);
	unsigned (*local_entry_of_code)(struct span code);

	/* How many first bytes of the code Go runs again, if it preempts a goroutine after them. */
	unsigned (*go_restartable)(struct span code);

	const struct cpu_level *cpu_levels; /* lowest first */
	size_t cpu_level_count;
};

/* Never NULL: nothing is filled in for a machine that Linux has no uprobes for. */
const struct arch *arch_of(const struct elf *elf);

/* The same, but also empty for a class or byte order that Linux has no uprobes for. */
const struct abi *abi_of(const struct elf *elf);

struct argument_places abi_argument_places(const struct abi *abi, enum convention convention);

/* Fails unless this kernel can probe the file. */
const char *arch_check_kernel(const struct elf *elf);

/* The bytes from a file offset on, in the byte order of instructions. */
struct span arch_code_at(const struct elf *elf, uint64_t offset);

/* NULL, or why no kernel can take a probe on the instruction at this file offset; a literal. */
const char *arch_instruction_hazard(const struct elf *elf, uint64_t offset);

#endif
