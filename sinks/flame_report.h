/* The report of -c as folded stacks, or as a flame graph. */
#ifndef SINKS_FLAME_REPORT_H
#define SINKS_FLAME_REPORT_H

#include "sinks/aggregate.h"

void flame_report_print(const struct aggregation *aggregation, struct table *table);

#endif
