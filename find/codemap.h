/* Cuts a file's code into ranges, one for each function, by its symbols and its unwind table. */
#ifndef FIND_CODEMAP_H
#define FIND_CODEMAP_H

#include "find/symbols.h"
#include "formats/ehframe.h"

/* A function, or a fragment that was split off one. Addresses are virtual. */
struct code_range {
	uint64_t start, end;
	uint64_t successor; /* where the next entry of the unwind table starts, or 0 */
	const char *name;   /* one of its symbols, or NULL */
	bool is_measured;   /* or else it ends somewhere before `end` */
	bool is_fragment;
};

static inline bool code_range_has(const struct code_range *range, uint64_t address)
{
	return address - range->start < range->end - range->start;
}

/* Makes the range start at an address inside it. It then has no name and is not measured. */
static inline void code_range_start_at(struct code_range *range, uint64_t address)
{
	*range = (struct code_range){ .start = address, .end = range->end };
}

struct code_map {
	const struct target *target;
	struct code_range *symbols; /* both sorted by their starts */
	struct unwind_entry *entries;
	size_t symbol_count, entry_count;
	uint64_t allowance; /* of bytes and rows to read, since crafted ranges may all overlap */
	struct eh_frame frame;
};

void codemap_open(struct code_map *map, const struct target *target);
void codemap_close(struct code_map *map);

/* Finds the range that holds an address of code. Its start is 0 if only its end is known. */
void codemap_range(struct code_map *map, uint64_t address, struct code_range *range);

/* Whether a range that `owner` jumps to was split off `owner`. */
bool codemap_is_fragment_of(const struct code_range *range, const struct code_range *owner);

/* Decodes the instruction at an address. `regstate` is NULL if none before it was read. */
void codemap_decode(const struct target *target, uint64_t address, struct regstate *regstate,
		    struct instruction *result);

/* Returns the GOT slot that the PLT entry at this address jumps through, or 0 for other code. */
uint64_t codemap_stub_slot(const struct target *target, uint64_t address);

/*
 * Whether the unwind table shows that an instruction which loads the stack pointer only takes its
 * function's frame down, as after a realigned stack. Any other such load may switch stacks.
 */
bool codemap_leaves_frame(struct code_map *map, uint64_t address, unsigned length);

/* Takes an amount of work from the allowance. Returns false once that is spent. */
bool codemap_spend(struct code_map *map, uint64_t amount);

/*
 * Visits the unwind rows of the entries that overlap a range. False if the allowance ran out.
 * The visitor must not use the map.
 */
bool codemap_each_row(struct code_map *map, uint64_t start, uint64_t end,
		      void (*visit)(const struct eh_frame *frame, void *context), void *context);

#endif
