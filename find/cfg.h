/*
 * The control-flow graph of one code range: its instructions, as far as they are certain.
 *
 * A breakpoint inside an instruction, or in data, corrupts the program; and assembly may keep data
 * among its code. So an instruction counts only if control can reach it from the start, or else if
 * the range has ways in that cannot be followed (a switch, a landing pad) and the bytes around it
 * read as compiled code that nothing refers to. One contradiction, such as a branch or an unwind
 * row inside an instruction, voids the whole graph.
 */
#ifndef FIND_CFG_H
#define FIND_CFG_H

#include "find/codemap.h"

#define UNCERTAIN_CODE "its code does not decode with certainty"

/* A return, or a jump that may go outside the range or back to its start. */
struct branch_out {
	uint64_t address, target;
	struct condition condition;
	enum flow flow; /* FLOW_TABLE_JUMP: a case of a switch may lie at `target` */
	bool has_frame; /* surely, so that it is no tail call */
};

struct cfg_call {
	uint64_t address, return_address;
	uint64_t target, slot; /* as in its instruction: both are 0 if it may go anywhere */
};

struct cfg {
	struct code_range range;
	struct branch_out *branches_out; /* by address */
	size_t branch_out_count;
	struct cfg_call *calls;
	size_t call_count;
	struct cfg_jump *jumps; /* direct ones, and those of its switches */
	size_t jump_count;
	const char *doubt;    /* why some instructions may be missing, or NULL; a literal */
	bool has_hidden_ways; /* a switch or a landing pad, which may lead into a fragment too */
	bool runs_on;         /* past its end */
	bool calls_in_place;  /* it may call without moving the stack pointer, as arm64 can */
	bool loads_stack_pointer, makes_system_call;
	uint8_t *marks; /* for each byte; NULL if nothing is certain */
};

/* Initialise a graph as { .range = ... }. Making it again frees what it had. */
void cfg_make(struct cfg *cfg, struct code_map *map);
void cfg_free(struct cfg *cfg); /* keeps only its range and its doubt */

enum byte_kind { BYTE_UNKNOWN, BYTE_STARTS_INSTRUCTION, BYTE_INSIDE_INSTRUCTION };

enum byte_kind cfg_byte(const struct cfg *cfg, uint64_t address);

/*
 * Visits each direct jump in the graph that leads to an address. Returns false if there may be
 * another way there, such as a switch.
 */
bool cfg_each_jump_to(const struct cfg *cfg, struct code_map *map, uint64_t address,
		      address_visitor *visit, void *context);

/* Whether a jump in the graph, or a pointer that it makes, may lead to one of these addresses. */
bool cfg_may_jump_into(const struct cfg *cfg, struct code_map *map, struct address_range targets);

/* Visits each jump to an unknown address that was taken to stay inside, as a switch does. */
void cfg_each_computed_jump(const struct cfg *cfg, address_visitor *visit, void *context);

#endif
