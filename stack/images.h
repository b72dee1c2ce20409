/* The files that stacks lead through, and what each says of an address in its code. */
#ifndef STACK_IMAGES_H
#define STACK_IMAGES_H

#include "find/functions.h"
#include "formats/cfi.h"
#include "support/hashtable.h"

/* How to name and unwind a frame that stands at one address. */
struct frame_info {
	struct eh_rule rule;  /* if its base is unknown, the stack is cut here */
	struct eh_place link; /* in a signal's frame, of the interrupted link register */
	struct span name;     /* of its function, or BASENAME+0xOFFSET; holds no semicolon */
	struct span place;    /* NAME+0xOFFSET */
	bool is_plausible;    /* as a return address: a call precedes it, or need not */
	bool is_signal_frame, is_main;
};

struct image {
	const struct target *target; /* NULL if the file is of no use */
	struct target *owned;
	bool is_vdso;
	struct number_table frame_infos;
	struct function_set names; /* these and `cfi` are read on first use */
	struct cfi cfi;
};

/* Initialise as { .demangles = ... }. */
struct images {
	bool demangles;
	struct number_table by_file;
	struct image *vdsos[2]; /* of 32 and 64 bits; see vdso.h */
	struct string_pool strings;
};

/* Borrows the target. */
struct image *images_of_target(struct images *images, const struct target *target);

/* Takes over `found`. Returns NULL if the file cannot be used. */
struct image *images_of_file(struct images *images, struct found_file *found);

/* The rule at a function's first instruction. */
struct eh_rule images_entry_rule(const struct arch *arch);

/* A return address is looked up as the instruction before it. images_free() frees the result. */
const struct frame_info *images_frame_info(struct images *images, struct image *image,
					   uint64_t address, bool is_return_address);

void images_free(struct images *images);

#endif
