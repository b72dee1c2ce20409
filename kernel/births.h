/*
 * The local IDs of tasks that ended before anyone could ask. A namespace gives out its IDs in
 * order, so they follow from the order of the births, where that is sure and no stranger's lies
 * between.
 */
#ifndef KERNEL_BIRTHS_H
#define KERNEL_BIRTHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct birth {
	uint32_t parent, child; /* global IDs of threads */
	pid_t local;            /* the child's, if it has been inferred */
};

/* A run of local IDs, which takes in those of all the births. */
struct id_range {
	pid_t first;
	size_t count;
	const pid_t *globals; /* for each; 0 if its task has gone */
	bool has_sure_start;  /* no birth can have had its ID before `first` */
};

/* `births` are in the order of their records. */
void births_infer(struct birth *births, size_t count, const struct id_range *range);

#endif
