/* Which file lies where in one process, as its records and /proc have told so far. */
#ifndef STACK_LAYOUT_H
#define STACK_LAYOUT_H

#include "stack/images.h"

struct region {
	uint64_t start, end; /* of the file's code */
	uint64_t bias;       /* what the loader added to its addresses */
	struct image *image;
};

/* Starts zeroed. */
struct layout {
	struct region *regions;
	size_t count;
	struct snapshot *snapshot; /* of its mappings, perhaps shared with its parent; or NULL */
	uint64_t last_look;        /* the round in which /proc was last read */
	char *program;             /* as it was given to exec, until it has been sought; or NULL */
};

/* A probe at that file offset was hit at that address. The region lasts until the next is added. */
const struct region *layout_add_hit(struct layout *layout, struct image *image, uint64_t offset,
				    uint64_t address);

/* An entry of the loader's list. */
struct link_entry {
	const char *path; /* "" for the program */
	uint64_t bias, dynamic_address;
};

/* `pid` is for /proc, or 0. */
void layout_add_link(struct layout *layout, struct images *images, pid_t pid,
		     const struct link_entry *link);

/*
 * Reads the process's mappings anew. False if it has gone, or has started another program, so that
 * the file at `witness` lies elsewhere. That address may be 0.
 */
bool layout_look(struct layout *layout, pid_t pid, uint64_t witness);

/* Leaves it to those mappings what lies at the address. */
void layout_forget(struct layout *layout, uint64_t address);

/* NULL if no file is known to lie there. */
const struct region *layout_find(struct layout *layout, struct images *images, uint64_t address);

/* For the child of a fork, whose layout is zeroed. */
void layout_copy(struct layout *layout, const struct layout *parent);
void layout_free(struct layout *layout);

#endif
