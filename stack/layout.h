/* Which file lies where in one process, as its records and /proc have told so far. */
#ifndef STACK_LAYOUT_H
#define STACK_LAYOUT_H

#include "stack/images.h"

struct region {
	uint64_t start, end; /* of the file's code */
	uint64_t bias;       /* what the loader added to its addresses */
	struct image *image;
};

/* A layout starts zeroed. */
struct layout {
	struct region *regions;
	size_t count;
	struct snapshot *snapshot; /* of /proc/PID/maps, perhaps shared with the parent; or NULL */
	uint64_t last_look;        /* the round in which /proc was last read */
	char *program; /* the path given to exec, until it has been looked up; or NULL */
};

/* Notes that a probe at `offset` was hit at `address`. The region lasts until the next is added. */
const struct region *layout_add_hit(struct layout *layout, struct image *image, uint64_t offset,
				    uint64_t address);

/* An entry of the loader's list of files, a struct link_map. */
struct link_entry {
	const char *path; /* "" for the program */
	uint64_t bias, dynamic_address;
	unsigned word_size; /* of the process */
};

/* `pid` is for /proc, or 0. */
void layout_add_link(struct layout *layout, struct images *images, pid_t pid,
		     const struct link_entry *link);

/*
 * Reads the process's mappings anew. False if the process has gone, or if the file known to be at
 * the address `witness` has moved, as after an exec. `witness` may be 0.
 */
bool layout_look(struct layout *layout, pid_t pid, uint64_t witness);

/* Forgets the region at the address, if the mappings that were last read have a file there. */
void layout_forget(struct layout *layout, uint64_t address);

/* NULL if no file is known to lie there. */
const struct region *layout_find(struct layout *layout, struct images *images, uint64_t address);

/* Gives the child of a fork its parent's layout. `layout` must be zeroed. */
void layout_copy(struct layout *layout, const struct layout *parent);
void layout_free(struct layout *layout);

#endif
