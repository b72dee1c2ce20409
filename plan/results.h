/* Gives each function's return value the type that its DWARF declares. */
#ifndef PLAN_RESULTS_H
#define PLAN_RESULTS_H

#include "plan/points.h"

/* Sets the `result` of each point. Warns of a file whose DWARF cannot be read. */
void results_describe(const struct points *points);

#endif
