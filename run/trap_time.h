/* What a trap takes on this machine, as measured with probes on uprobe's own code. */
#ifndef RUN_TRAP_TIME_H
#define RUN_TRAP_TIME_H

#include "kernel/instance.h"

/* In nanoseconds. */
struct trap_time {
	double emulated, stepped;
	double word;          /* more for each word that the probe copies */
	double faulting_word; /* the same for one that cannot be read, as past a stack's end */
	double record;        /* more for a hit that is recorded; 0 unless it was measured */
};

/* More than any machine was seen to take, under emulation too. */
#define TRAP_TIME_CEILING ((struct trap_time){ 200000, 200000, 2000, 50000, 0 })

/* What to measure besides a bare trap. The second needs an instance that records our own hits. */
enum { TRAP_WORDS = 1, TRAP_RECORDS = 2 };

/*
 * Adds an event to the group for a moment, and so empties the instance's buffer. Where it cannot
 * probe itself, it gives times that are usual on hardware.
 */
struct trap_time trap_time_measure(const struct instance *instance, const char *group,
				   unsigned extras);

#endif
