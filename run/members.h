/*
 * Which processes are in the cgroups of -p, at the time of each record?
 *
 * The kernel can filter only by a list of threads, and a newcomer may be gone before we could add
 * it. So a run with a cgroup records all processes, and follows their forks and moves in that
 * order.
 */
#ifndef RUN_MEMBERS_H
#define RUN_MEMBERS_H

#include <stdatomic.h>

#include "locate/chosen.h"
#include "run/hit.h"

/* A bit for each thread whose last hit was wanted. It is shared with the watcher, for the meter. */
struct wanted_threads {
	atomic_uchar *bits;
};

bool wanted_threads_have(struct wanted_threads threads, uint32_t thread);

/* Zeroed, it has no cgroup. */
struct members {
	const struct chosen *chosen;
	struct processes *processes;
	char **paths; /* of each cgroup, as the kernel's events spell it; NULL until one has */
	struct wanted_threads wanted;
	uint64_t unsure_count; /* of the hits that were left out for want of knowledge */
};

/* Before the watcher starts. What it holds lasts until the program ends. */
const char *members_open(struct members *members, const struct chosen *chosen,
			 struct processes *processes);

/* Gives every process its standing from /proc: at the start, and after records were lost. */
void members_survey(struct members *members, bool reads_mappings);

/* The hit's process has just been made with these flags, and has its parent's standing. */
void members_take_fork(struct members *members, const struct hit *hit, uint64_t flags);

/* For the kernel's event, with the process that has moved. Returns whether it has left. */
bool members_take_attach(struct members *members, const struct hit *hit);

bool members_want(struct members *members, const struct hit *hit);

/* At the run's end. */
void members_warn(const struct members *members);

#endif
