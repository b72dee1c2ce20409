/*
 * Follows straight-line moves, to learn what a function first puts in a register or a stack slot.
 * Registers have DWARF's numbers.
 */
#ifndef ARCH_PROLOGUE_H
#define ARCH_PROLOGUE_H

#include "arch/arch.h"

enum { PROLOGUE_REGISTERS = 32, PROLOGUE_MAX_STEPS = 128 };

/* Beside the registers as they were at the start. */
enum datum_source {
	DATUM_ALIGNED = PROLOGUE_REGISTERS, /* the stack pointer, once it is rounded down */
	DATUM_STACK,                        /* memory, at `offset` from the first stack pointer */
	DATUM_FLOAT,
	DATUM_UNKNOWN,
	DATUM_UNSEEN, /* no instruction touched the slot */
	DATUM_READ,   /* the slot was read before any write */
};

/* In a register that holds an address on the stack, `offset` is added; in others it skips bytes. */
struct datum {
	int32_t offset;
	uint8_t source;
	uint8_t size; /* how many of its low bytes are so */
};

struct slot_access {
	struct datum address, value; /* the size of the first is that of the access */
};

struct prologue {
	const struct elf *elf;
	uint64_t address; /* of the next instruction */
	unsigned steps, access_count, sp, fp;
	bool has_begun; /* to do more than build its frame */
	uint32_t written;
	struct datum now[PROLOGUE_REGISTERS];
	struct datum
		first[PROLOGUE_REGISTERS]; /* written; the stack pointer's is that of the frame */
	struct slot_access accesses[2 * PROLOGUE_MAX_STEPS];
};

void prologue_start(struct prologue *prologue, const struct elf *elf, uint64_t address);

/* Stops at `end`, or before an instruction that may branch or is not understood. */
void prologue_follow(struct prologue *prologue, uint64_t end);

/* What was first written to these bytes; it is unseen if that came before access number `from`. */
struct datum prologue_slot(const struct prologue *prologue, struct datum address, unsigned from);

/* For the hooks. An address is a register plus an offset. */
#define UNKNOWN_DATUM ((struct datum){ .source = DATUM_UNKNOWN })
void prologue_set(struct prologue *prologue, unsigned number, struct datum value, unsigned size);
struct datum prologue_sum(const struct prologue *prologue, unsigned number, int32_t offset);
struct datum prologue_load(struct prologue *prologue, struct datum address, unsigned size);
void prologue_store(struct prologue *prologue, struct datum address, unsigned size,
		    struct datum value);

unsigned x86_follow_move(struct prologue *prologue, const struct span *code);
unsigned arm64_follow_move(struct prologue *prologue, const struct span *code);

#endif
