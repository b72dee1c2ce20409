/* Where an object is at one instruction: location lists, expressions and frames. */
#ifndef DWARF_LOCATION_H
#define DWARF_LOCATION_H

#include "dwarf/functions.h"

#define OPTIMISED_OUT "optimised out here"
#define IN_FLOAT_REGISTER "in a float register here"
#define NOT_IN_MEMORY "not in memory as a whole here"
#define UNKNOWN_OPERATION "computed here in a way that uprobe does not know"
#define TOO_COMPLEX "computed here from more than 4 values, or in more than 64 steps"

/* What an expression has worked out so far: a place, or else a step of the object's formula. */
struct term {
	struct dwarf_place place;
	uint8_t step;
	bool is_computed;
	bool is_settled;    /* see object_settle() */
	bool is_from_frame; /* the place counts from the function's frame base */
	bool is_from_cfa;   /* the frame base is the CFA, which holds in a prologue too */
};

static inline struct term term_constant(uint64_t number)
{
	return (struct term){ .place = { number, .base = DWARF_CONSTANT }, .is_settled = true };
}

static inline struct term term_computed(uint8_t step)
{
	return (struct term){ .step = step, .is_computed = true, .is_settled = true };
}

static inline bool term_is_constant(const struct term *term)
{
	return !term->is_computed && term->place.base == DWARF_CONSTANT && !term->place.depth;
}

/*
 * An object starts as its variable, and a member adds to `offset`. A variable may be in pieces, so
 * it is located only once it is clear which bytes are wanted.
 */
struct object {
	struct dwarf *dwarf;
	const struct dwarf_site *site;
	struct dwarf_computation *computation; /* shared with its copies */
	const struct dwarf_passed *passed;     /* stands in for the locations, or is NULL */
	uint64_t entry;                        /* the function's address */
	uint64_t offset;
	struct term term; /* gives the object, or with `is_in_memory` its address */
	bool is_located, is_in_memory, is_member, is_optimised_copy;
	bool is_at_call; /* the site has the registers and the stack as a call leaves them */
	bool is_listed;  /* from a location list, not one for the whole scope */

	/* The entry of what an optimised-out pointer points at. The term is an offset in it. */
	uint64_t pointee;
	unsigned implicit_count;

	struct debug_entry variable, function;
};

/*
 * Leaves the entry of the site's scope in `variable`, for the caller to replace. `computation` must
 * be zeroed.
 */
void object_start(struct object *object, struct dwarf *dwarf, const struct dwarf_site *site,
		  struct dwarf_computation *computation);

/* Refuses with ENODATA. */
void object_refuse(const struct object *object, const char *cause);

/*
 * Makes the term give the object's first `size` bytes, and says whether they come from memory. If
 * they do not, `offset` is left as the number of low bytes to drop from the term's value.
 */
bool object_read(struct object *object, uint64_t size);

/*
 * After object_read() of a number: makes the term a place if that will do, and else the formula's
 * last step. Gives how many of its low bits count; the number's others are 0.
 */
unsigned object_simplify(struct object *object, uint64_t size);

/* Moves from a pointer to the object that it points at. */
void object_follow(struct object *object);

/* Whether another parameter is said to be in that register. */
bool object_register_is_taken(const struct object *object, unsigned number);

/* Makes the term the wanted bytes of a constant that is given as a block. */
void object_take_bytes(struct object *object, uint64_t position, uint64_t length, uint64_t size);

/* In expression.c. Sets the term and `is_in_memory` by an expression that has no pieces. */
void object_evaluate(struct object *object, struct debug_cursor cursor, uint64_t end,
		     uint64_t size);

/* In expression.c. The step of the object's formula that gives the term's value. */
uint8_t term_step(const struct object *object, const struct term *term);

/* In gopieces.c. Turns the offset into one among the pieces of that expression, or refuses. */
void object_skip_go_padding(struct object *object, struct debug_cursor scan, uint64_t end);

/* In frame.c. Corrects a term that counts from the frame, or that a prologue has yet to fill. */
void object_settle(struct object *object, uint64_t size);

#endif
