/* Where an object is at one instruction: location lists, expressions and frames. */
#ifndef DWARF_LOCATION_H
#define DWARF_LOCATION_H

#include "dwarf/functions.h"

#define IN_FLOAT_REGISTER "in a float register here"
#define NOT_IN_MEMORY "not in memory as a whole here"

/*
 * An object starts as its variable, and a member adds to `offset`. A variable may be in pieces, so
 * it is located only once it is clear which bytes are wanted.
 */
struct object {
	struct dwarf *dwarf;
	const struct dwarf_site *site;
	uint64_t entry; /* the function's address */
	uint64_t offset;
	uint64_t addend; /* added to the place, gives the object or its address */
	bool is_located, is_settled, is_in_memory, is_member, is_optimised_copy;
	bool is_at_call;    /* the site has the registers and the stack as a call leaves them */
	bool is_masked;     /* only the lowest bit counts */
	bool is_listed;     /* from a location list, not one for the whole scope */
	bool is_from_frame; /* the place counts from the function's frame base */
	bool is_from_cfa;   /* the frame base is the CFA, which holds in a prologue too */
	struct dwarf_place place;
	struct debug_entry variable, function;
};

/* Leaves the entry of the site's scope in `variable`, for the caller to replace. */
void object_start(struct object *object, struct dwarf *dwarf, const struct dwarf_site *site);

/* Refuses with ENODATA. */
void object_refuse(const struct object *object, const char *cause);

/*
 * Makes the place give the object's first `size` bytes, and says whether they come from memory. If
 * they do not, `offset` is left as the number of low bytes to drop from the place's value.
 */
bool object_read(struct object *object, uint64_t size);

/* Moves from a pointer to the object that it points at. */
void object_follow(struct object *object);

/* Whether another parameter is said to be in that register. */
bool object_register_is_taken(const struct object *object, unsigned number);

/* In frame.c. Corrects a place that counts from the frame, or that a prologue has yet to fill. */
void object_settle(struct object *object, uint64_t size);

#endif
