/* Where an object is at one instruction: location lists, expressions and frames. */
#ifndef DWARF_LOCATION_H
#define DWARF_LOCATION_H

#include "dwarf/functions.h"

#define IN_FLOAT_REGISTER "in a float register here"
#define NOT_IN_MEMORY "not in memory as a whole here"

/* What all the steps of one path share. */
struct viewpoint {
	struct dwarf *dwarf;
	const struct dwarf_site *site;
	uint64_t entry; /* the function's address */
	bool is_optimised_copy;
	struct debug_entry function, variable;
};

/*
 * An object starts as its variable, and a member adds to `offset`. A variable may be in pieces, so
 * it is located only once it is clear which bytes are wanted.
 */
struct object {
	const struct viewpoint *from;
	uint64_t offset;
	uint64_t addend; /* with the place, it gives the object or else its address */
	bool is_located, is_in_memory, is_member;
	bool is_settled;   /* the prologue has been allowed for */
	bool is_listed;    /* its location is for these very addresses, not for its whole scope */
	bool is_from_base; /* it counts from the function's frame base */
	bool is_from_cfa;  /* it counts by the unwind rule, which holds in a prologue too */
	struct dwarf_place place;
};

/* Refuses with ENODATA. */
void object_refuse(const struct object *object, const char *cause);

/*
 * Makes the place give the object's first `size` bytes, and says whether they come from memory. If
 * not, `offset` is left as the number of the place's low bytes that are none of them.
 */
bool object_read(struct object *object, uint64_t size);

/* From a pointer to what it points at. */
void object_follow(struct object *object);

/* In frame.c. These set the place to the frame's address, and correct one in a prologue. */
void object_at_frame(struct object *object);
void object_mind_prologue(struct object *object, uint64_t size);

#endif
