/* --sort: the order of a summary's rows. */
#ifndef SINKS_ORDER_H
#define SINKS_ORDER_H

#include "sinks/aggregate.h"

/* Fails on a column that the query does not have. */
const char *order_choose(struct row_order *order, const struct query *query);

/*
 * Sorts the rows, and puts those that --top shows first. The greatest come first; and among equals
 * the most called, and then by function and keys. In a tree that holds among siblings, and each row
 * is followed by those below it.
 */
void order_rows(struct aggregation *aggregation);

#endif
