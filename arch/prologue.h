/*
 * Follows straight-line moves, to learn what a function first puts in a register or a stack slot.
 *
 * A value, or "datum", is one number: a source in the low 8 bits, plus a count of bytes times BYTE.
 * A source below PROLOGUE_REGISTERS is what the register with that DWARF number held at the start.
 * If that was an address on the stack, the bytes are added to it; otherwise they are the offset of
 * a part of the value. A slot is the datum of its address, or IN_REGISTER + N for register N.
 */
#ifndef ARCH_PROLOGUE_H
#define ARCH_PROLOGUE_H

#include "arch/arch.h"

enum { PROLOGUE_REGISTERS = 32, PROLOGUE_MAX_ACCESSES = 256, BYTE = 256 };

enum datum_source {
	DATUM_ALIGNED = PROLOGUE_REGISTERS, /* the stack pointer, once it is rounded down */
	DATUM_STACK,                        /* what the stack held at the start */
	DATUM_FLOAT,
	DATUM_UNKNOWN,
	DATUM_UNSEEN, /* no instruction touched the slot */
	DATUM_READ,   /* the slot was read before any write */
	DATUM_CALL, /* as a slot: a call, whose value has a bit for each register that it changes */
	IN_REGISTER = 64,
};

struct slot_access {
	int64_t slot, value;
	uint64_t address; /* of the instruction */
	int size;
};

struct prologue {
	uint64_t address;     /* of the next instruction */
	int64_t frame;        /* the stack pointer, once the frame is built */
	uint64_t accessed_at; /* see prologue_first() */
	uint64_t end;         /* see prologue_follow() */
	uint64_t plain_end;   /* the address of the first call, or else the same as `address` */
	unsigned count;
	/* DWARF's numbers, see UNWIND_SP; or DATUM_UNKNOWN without a follow_move() hook. */
	unsigned sp, fp, base;
	bool has_begun;   /* the function has done more than build its frame */
	bool has_room;    /* it has lowered the stack pointer by more than a push */
	bool has_escaped; /* an address in its frame is where a callee could get it */
	struct slot_access accesses[PROLOGUE_MAX_ACCESSES];
};

/*
 * Stops before an instruction that may branch or is not understood. Profilers and sanitizers put
 * calls before the parameters are stored, so it goes past those up to `end`. That must be 0 unless
 * the function ends there and keeps to C's conventions.
 */
void prologue_follow(struct prologue *prologue, const struct elf *elf, uint64_t address,
		     uint64_t end);

/* The address after any mark for indirect calls (endbr64, bti) and any nops that start there. */
uint64_t prologue_past_padding(const struct elf *elf, uint64_t address);

/* What the first access to these bytes put there. If there was one, sets `accessed_at`. */
int64_t prologue_first(struct prologue *prologue, int64_t slot, int size);

/* For follow_move() hooks. prologue_sum() gives the slot at an offset from a register. */
int64_t prologue_get(struct prologue *prologue, int64_t slot, int size);
void prologue_put(struct prologue *prologue, int64_t slot, int size, int64_t value);
int64_t prologue_sum(struct prologue *prologue, int64_t register_slot, int64_t offset);

/* For a call that may change the registers in the mask `changed`. False if it cannot be passed. */
bool prologue_call(struct prologue *prologue, uint32_t changed);

/* For code that touches each page of a large frame, and leaves that in the stack pointer. */
void prologue_probe_stack(struct prologue *prologue, int64_t bottom);

#endif
