/*
 * All that depends on the processor. Each architecture is one constant `struct arch`, and no code
 * outside this folder asks which machine a file is for.
 */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "arch/instruction.h"
#include "support/strview.h"

enum convention {
	CONVENTION_C,
	CONVENTION_GO_REGISTERS,
	CONVENTION_GO_STACK, /* Go's ABI0: old releases, some architectures, and assembly */
	CONVENTION_GO_UNKNOWN,
	CONVENTION_COUNT,
};

struct argument_places {
	const char *registers; /* space-separated, in order; NULL if the convention is not known */
	unsigned stack_start;  /* offset of the first stack argument from the SP at entry */
};

/* Registers, in the kernel's names, and calling conventions. */
struct abi {
	const char *name;
	const char *kernels; /* prefixes of `uname -m` of the kernels that can probe such files */
	unsigned file_word_size; /* 4 or 8: the ELF class that it is for; 0 for both */
	unsigned byte_order;     /* ELFDATA2LSB, ELFDATA2MSB, or 0 for both */
	unsigned word_size;      /* of a register and a stack slot */
	unsigned go_stack_start; /* Go's `stack_start`; 0 if Go's conventions are not known */
	const char *stack_pointer;
	const char *result;    /* holds a function's result; NULL without a decoder */
	const char *registers; /* all that the kernel can fetch, with ranges as r8-r15; or NULL */
	/* Aliases, as NAME=KERNELS_NAME, or as NAME/KERNELS_NAME for a low half. Never NULL. */
	const char *other_names;
	struct argument_places c;
	const char *go_registers; /* Go's argument registers, in the form of `c.registers` */
	const char *goroutine; /* holds the goroutine under Go's register ABI; or "", never NULL */
	const char *second_result; /* the register for the second word of a result in C, or NULL */
};

/*
 * The registers that the unwinder tracks. Besides the stack and frame pointers, some frames are
 * based on one more callee-saved register: bx, or x19.
 */
enum { UNWIND_SP, UNWIND_FP, UNWIND_BASE, UNWIND_RETURN, UNWIND_REGISTERS };

/*
 * What the kernel makes of a probe on an instruction. It puts a breakpoint there, and on each hit
 * either emulates the instruction or single-steps a copy. A probe that it refuses never fires, and
 * an instruction that it mistakes corrupts the program. Verdicts follow arch_uprobe_analyze_insn()
 * of Linux 6.1 and 6.12, less the privileged instructions. A table of verdicts ends in a row of
 * zeros, which accepts the rest.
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
	QUIRK_LONG_NOP, /* the kernel may replace it by a call of its own */
	QUIRK_CALL,     /* the kernel pushes the return address itself */
};

/* How the kernel runs a probed instruction. */
enum emulation {
	STEPPED,
	EMULATED,
	EMULATED_AS_NOP,  /* from the architecture's `nop_release` on */
	REPLACED_BY_CALL, /* a marker's long nop; see kernel_replaces_marker_nops() */
};

/* Whether code does more with its return address than return to it. */
enum stack_use { STACK_ORDINARY, STACK_USES_RETURN_ADDRESS, STACK_SWITCHED };

/*
 * The instruction that copies the link register. A function that uses its return address has one
 * near its start.
 */
struct link_register_read {
	uint32_t mask, bits;
	unsigned reach;     /* how many of a function's first bytes are searched */
	unsigned step;      /* the length of an instruction, or of the shortest kind */
	uint32_t long_bits; /* if not 0, an instruction with all these bits is twice as long */
};

/* The code that a signal's handler returns to, for where no unwind table describes it. */
struct signal_return {
	struct span code;
	/* From the stack pointer there to the interrupted registers; the last is the address. */
	uint16_t offsets[UNWIND_REGISTERS];
	uint16_t link_offset; /* to its link register, or 0 */
};

/* A folder of glibc-hwcaps, and the /proc/cpuinfo flags that it adds to the level before. */
struct cpu_level {
	const char *name, *flags;
};

struct plain_effect;
struct prologue;

typedef void address_visitor(uint64_t address, void *context);

/* A hook is NULL where the architecture has no such thing, or where it is not known. */
struct arch {
	uint16_t machine;
	struct abi abi;                       /* read it through abi_of() */
	bool (*suits)(const struct elf *elf); /* if one e_machine has several architectures */

	/* The kernel's names of the integer registers, by DWARF's number. */
	const char *const *register_names;
	unsigned register_count;

	int go_register_release; /* N of the first Go 1.N with arguments in registers, or 0 */
	unsigned alignment;      /* of instructions, where there are `rules` */

	/* The CFA rule at a function's entry: the stack pointer's DWARF number, and an offset. */
	struct entry_frame {
		bool is_known;
		uint8_t base, offset;
	} entry_frame;

	/* The types of the relocations that leave a function's address in a word, or zeros. */
	struct relocation_types {
		uint32_t irelative, jump_slot, global_data, absolute;
	} relocations;

	struct unwind_registers {
		uint8_t numbers[UNWIND_REGISTERS]; /* DWARF's numbers of those registers */
		unsigned address_bits; /* of a return address; higher bits hold its signature */
		/*
		 * The kernel's names: the instruction pointer, then those registers. NULL if stacks
		 * cannot be unwound here.
		 */
		const char *names;
	} unwind;
	struct signal_return signal_return;
	unsigned least_popped, most_popped; /* how far a return moves the stack pointer up */

	const struct decoder *decoder;

	/* The rules give a first verdict on an instruction. judge() gets it, and decides. */
	const struct opcode_rule *rules;
	enum verdict (*judge)(const struct elf *elf, struct span code, enum verdict verdict);
	enum quirk (*quirk_at)(const struct elf *elf, struct span code);

	enum emulation (*emulation_at)(const struct elf *elf, struct span code);
	const char *nop_release; /* of Linux */

	/* False unless the instruction, which the decoder must know, is plain; see effect.h. */
	bool (*effect_of)(struct plain_effect *effect, const struct elf *elf, struct span code);
	/* The ABI aligns a call so that the word below its return address is in the same page. */
	bool has_room_for_push;

	/*
	 * Searches the start of the function at `offset`, whose `size` may be 0. If the function
	 * has an .eh_frame entry, the caller gives the rest to search_row().
	 */
	enum stack_use (*search_start)(const struct elf *elf, uint64_t offset, uint64_t size,
				       bool has_unwind_entry);

	/* Searches code throughout which the CFA is DWARF register `base` plus `offset`. */
	enum stack_use (*search_row)(const struct elf *elf, struct span code, unsigned base,
				     uint64_t offset);

	/* Whether a whole function surely leaves the stack pointer and the link register alone. */
	bool (*has_no_frame)(struct span code);

	/* Visits each constant address that `code` takes or loads from. `code` is at `address`. */
	void (*each_reference)(const struct elf *elf, struct span code, uint64_t address,
			       address_visitor *visit, void *context);

	/* `code` starts with a direct call. Tells if what follows surely reads the result. */
	bool (*reads_result)(const struct elf *elf, struct span code);

	/* Whether some instruction of `code` surely sets the result register. */
	bool (*sets_result)(const struct elf *elf, struct span code);

	/* Applies one instruction and gives its length, or 0 where prologue_follow() must stop. */
	unsigned (*follow_move)(struct prologue *prologue, struct span code);

	struct link_register_read link_register_read; /* for link_register_search() */
	bool switch_adds_to_label; /* a switch adds its offsets to a label, not to its table */

	/* These lead from a function's symbol to the first instruction that every call runs. */
	bool has_thumb_bit; /* bit 0 of a function's address marks Thumb code */
	uint32_t descriptor_relocation;
	const char *descriptor_section; /* holds function descriptors, as .opd does; or NULL */
	unsigned (*local_entry_of_symbol)(const struct elf_symbol *symbol);
	unsigned (*local_entry_of_code)(struct span code);

	/* The size of the sequence at the start of `code` that Go runs again after a preemption. */
	unsigned (*go_restartable)(struct span code);

	/* The branch that ends Go's stack check, and the flags with which it is not taken. */
	struct go_check {
		uint8_t test; /* as in struct condition */
		uint32_t set, clear;
	} go_check;

	const struct cpu_level *cpu_levels; /* lowest first */
	size_t cpu_level_count;
};

/* Never NULL. A machine that Linux has no uprobes for gets an architecture without hooks. */
const struct arch *arch_of(const struct elf *elf);

/* Never NULL. The ABI is "unknown" for a machine, class or byte order that has no uprobes. */
const struct abi *abi_of(const struct elf *elf);

struct argument_places abi_argument_places(const struct abi *abi, enum convention convention);

/* The register for the word of a result that lies so far past its first; empty if none is known. */
struct strview abi_further_result(const struct abi *abi, enum convention convention,
				  uint64_t distance);

/* Fails unless this kernel can probe the file. */
const char *arch_check_kernel(const struct elf *elf);

/* The bytes from a file offset on, in the byte order of instructions. */
struct span arch_code_at(const struct elf *elf, uint64_t offset);

/* Why no kernel can probe the instruction at this file offset, as a literal; or NULL. */
const char *arch_instruction_hazard(const struct elf *elf, uint64_t offset);

#endif
