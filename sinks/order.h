/* --sort: the order of a summary's rows. */
#ifndef SINKS_ORDER_H
#define SINKS_ORDER_H

#include "sinks/aggregate.h"

struct row_order {
	enum { BY_CALLS, BY_AGGREGATE, BY_FUNCTION, BY_KEY } column;
	size_t index; /* of that aggregate or key */
};

/* Fails on a column that the query does not have. */
const char *order_choose(struct row_order *order, const struct query *query);

/* The greatest come first; and among equals the most called, and then by function and keys. */
void order_rows(const struct aggregation *aggregation, struct row_order order);

#endif
