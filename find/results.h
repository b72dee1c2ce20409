/* What functions return, by their DWARF. */
#ifndef FIND_RESULTS_H
#define FIND_RESULTS_H

#include "find/matches.h"
#include "find/points.h"

/* Sets the `result` of the points in that file. Warns if its DWARF cannot be read. */
void results_describe(struct points *points, struct matched_file *file);

#endif
