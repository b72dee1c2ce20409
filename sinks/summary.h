/* The report of -c as a table: a row for each function and key, or for each bucket of -H. */
#ifndef SINKS_SUMMARY_H
#define SINKS_SUMMARY_H

#include "sinks/aggregate.h"

/* Fails if the name of a key would mean two things in a row of JSON. */
const char *summary_check_keys(const struct query *query);

void summary_print(const struct aggregation *aggregation, struct table *table);

#endif
