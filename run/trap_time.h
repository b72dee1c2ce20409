/* What a trap takes on this machine, as measured with probes on uprobe's own code. */
#ifndef RUN_TRAP_TIME_H
#define RUN_TRAP_TIME_H

#include "kernel/instance.h"

/* In nanoseconds. */
struct trap_time {
	double emulated, stepped;
	double word;          /* more for each word that the probe copies */
	double faulting_word; /* the same for one that cannot be read, as past a stack's end */
};

/* More than any machine was seen to take, under emulation too. */
#define TRAP_TIME_CEILING ((struct trap_time){ 200000, 200000, 2000, 50000 })

/*
 * Adds an event to the group for a moment, and so empties the instance's buffer. The times of words
 * stay 0 unless they are asked for. Where it cannot probe itself, it gives times that are usual on
 * hardware.
 */
struct trap_time trap_time_measure(const struct instance *instance, const char *group,
				   bool needs_word);

#endif
