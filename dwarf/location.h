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
	uint64_t addend; /* with the place, it gives the object or else its address */
	bool is_located, is_settled, is_in_memory, is_member, is_optimised_copy;
	bool is_at_call;    /* the site has the registers and the stack as a call leaves them */
	bool is_masked;     /* to its lowest bit */
	bool is_listed;     /* its location is for these very addresses, not for its whole scope */
	bool is_from_frame; /* it counts from the function's frame base */
	bool is_from_cfa;   /* and that from the unwind rule, which holds in a prologue too */
	struct dwarf_place place;
	struct debug_entry variable, function;
};

/* Leaves the entry of the site's scope in `variable`, for the caller to replace. */
void object_start(struct object *object, struct dwarf *dwarf, const struct dwarf_site *site);

/* Refuses with ENODATA. */
void object_refuse(const struct object *object, const char *cause);

/*
 * Makes the place give the object's first `size` bytes, and says whether they come from memory. If
 * not, `offset` is left as the number of the place's low bytes that are none of them.
 */
bool object_read(struct object *object, uint64_t size);

/* From a pointer to what it points at. */
void object_follow(struct object *object);

/* Whether another parameter is said to be in that register. */
bool object_register_is_taken(const struct object *object, unsigned number);

/* In frame.c. Corrects a place that counts from the frame, or that a prologue has yet to fill. */
void object_settle(struct object *object, uint64_t size);

#endif
