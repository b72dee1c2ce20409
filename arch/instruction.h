/* An instruction, as far as it says where control goes next. The same for every architecture. */
#ifndef ARCH_INSTRUCTION_H
#define ARCH_INSTRUCTION_H

#include "elfparse.h"

enum flow {
	FLOW_INVALID, /* no instruction, one that is cut short, or one of uncertain length */
	FLOW_ON,
	FLOW_PADDING, /* does nothing */
	FLOW_TRAP,
	FLOW_RETURN,
	FLOW_CALL,       /* of `target`, which is 0 if it is indirect */
	FLOW_BRANCH,     /* to `target`, or to the next instruction */
	FLOW_JUMP,       /* to `target` */
	FLOW_SLOT_JUMP,  /* to what the word at `target` holds, as in a PLT */
	FLOW_TABLE_JUMP, /* through a table of addresses, at `target` if that is not 0 */
	/* To a sum, as in a switch; any `target` is a table of 32-bit offsets from itself. */
	FLOW_SUM_JUMP,
	FLOW_INDIRECT_JUMP, /* anywhere */
};

/* What decides a branch. */
struct condition {
	const char *register_name; /* the kernel's name; "" if no one register decides the branch */
	uint8_t test;              /* for is_taken() */
};

/* Addresses are virtual, and 0 where there is none. */
struct instruction {
	uint64_t target;
	uint64_t reference; /* a constant address that the instruction takes or accesses */
	uint64_t slot;      /* of an indirect call: the word that holds its destination */
	struct condition condition;
	enum flow flow;
	uint8_t length;    /* never 0 */
	uint8_t skippable; /* first bytes that a jump may leave out: x86's lock prefix */
	bool accesses_reference;
	bool is_odd;              /* no compiler emits it, so it may well be data */
	bool loads_stack_pointer; /* from anything but the stack or frame pointer */
	bool is_system_call;
};

/* What earlier instructions have left in the registers. Zero it where straight-line code starts. */
struct regstate {
	uint8_t kinds[32];
	uint64_t values[32];
};

/* Where an indirect call or jump has its destination. Registers have the kernel's names. */
struct jump_operand {
	const char *base, *index; /* either may be NULL */
	int64_t displacement;     /* without a base, an address in the file */
	uint8_t scale;            /* of the index, in bytes */
	bool is_memory;           /* or else the base is the destination */
	bool is_known;            /* or else no probe can read it */
	bool loads_base; /* the true base is the word at `base_offset` from that register */
	int32_t base_offset;
};

struct address_range {
	uint64_t lowest, highest;
};

static inline bool address_range_has(struct address_range range, uint64_t address)
{
	return address >= range.lowest && address <= range.highest;
}

typedef void jump_visitor(uint64_t address, uint64_t target, void *context);

/* Gets a call's own address, and either its target or the slot that holds that. */
typedef void call_visitor(uint64_t address, uint64_t target, uint64_t slot, void *context);

struct decoder {
	/* `code` lies at `address`, and may hold any bytes. */
	void (*decode)(struct instruction *result, const struct elf *elf, struct span code,
		       uint64_t address, struct regstate *regstate);

	/* `value` is that of the condition's register just before the branch. */
	bool (*is_taken)(uint8_t test, uint64_t value);

	/* Much quicker than decoding: false only if nothing in `code` jumps to its first byte. */
	bool (*may_jump_to_start)(struct span code);

	/* Visits all bytes that read as a call, without decoding: some may be no instruction. */
	void (*each_possible_call)(const struct elf *elf, struct span code, uint64_t address,
				   call_visitor *visit, void *context);

	/* The same for direct jumps, branches and calls to these targets. `address` may be inside.
	 */
	void (*each_possible_jump)(struct span code, uint64_t address, struct address_range targets,
				   jump_visitor *visit, void *context);

	/* `code` starts with an indirect call or jump. */
	struct jump_operand (*jump_operand)(const struct elf *elf, struct span code,
					    uint64_t address);

	/*
	 * Restates an operand for the moment before the plain instruction that `code` starts with.
	 * False if that may move the stack pointer. NULL where none that the kernel refuses does.
	 */
	bool (*rewind_operand)(struct jump_operand *operand, const struct elf *elf,
			       struct span code);
};

#endif
