/* --wall: the time of day at a time of the instance's clock. */
#ifndef SINKS_WALL_H
#define SINKS_WALL_H

#include <time.h>

#include "output/table.h"

struct wall_clock {
	uint64_t shift;  /* of our monotonic clock against the instance's, by a time namespace */
	uint64_t offset; /* from the instance's clock to the time of day */
	uint64_t fresh_until; /* the machine's clock may be set at any time */
	time_t second;
	char date[sizeof("-2147483648-01-31T09:15:02")], zone[sizeof("+01:00")];
};

void wall_clock_init(struct wall_clock *clock);

/* Puts the cell SECONDS, as 2026-01-31T09:15:02.123456+01:00. */
void wall_clock_put(struct wall_clock *clock, struct table *table, uint64_t time);

#endif
