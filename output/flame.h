/* Stacks with weights, merged into one tree, and its two formats. */
#ifndef OUTPUT_FLAME_H
#define OUTPUT_FLAME_H

#include "output/table.h"
#include "support/hashtable.h"
#include "support/memory.h"
#include "support/wide.h"

struct flame_frame {
	const char *name; /* escaped as text is, and without a semicolon */
	struct flame_frame *parent, *first_child, *next_sibling;
	unsigned depth;   /* 0 for the root, which stands for them all */
	struct wide self; /* never negative */
	double probes;    /* the part of that which the probes took, if it is a time */

	/* flame_finish() sets these, over the frame and all above it. */
	double total, total_probes;
	double start; /* the total of all that lies to its left */
};

/* Empty when zeroed. It must stay where it is. */
struct flame {
	struct flame_frame root;
	struct flame_frame **frames; /* each after its parent */
	size_t count;
	struct number_table by_name;
	struct name_table names;
	struct string_pool strings;
};

/* Finds or adds a frame on top of another. The name may have any bytes. */
struct flame_frame *flame_frame(struct flame *flame, struct flame_frame *parent,
				struct strview name);

/* After the last weight: sums them up, and sorts each frame's children by name. */
void flame_finish(struct flame *flame);

/* Depth first, from the root on. NULL after the last. Without `descends`, it skips the children. */
const struct flame_frame *flame_next(const struct flame_frame *frame, bool descends);

void flame_free(struct flame *flame);

/* A line for each stack with a weight of its own. */
void flame_print_folded(const struct flame *flame, struct table *table);

/* These may have any bytes. */
struct flame_captions {
	const char *title;
	const char *unit;   /* of the weights; NULL for nanoseconds */
	const char *caveat; /* or NULL */
};

void flame_print_svg(const struct flame *flame, const struct flame_captions *captions,
		     struct table *table);

#endif
