/*
 * How a file's code uses its own functions. A compiler may drop a parameter or the result of a
 * function whose calls it all sees, and DWARF need not say so.
 */
#ifndef FIND_USAGE_H
#define FIND_USAGE_H

#include "find/target.h"
#include "support/hashtable.h"

/* The first question of each kind searches the whole file. */
struct usage {
	const struct target *target;
	struct number_table uses; /* by a function's address and the kind of use */
	bool knows_addresses, knows_results;
};

void usage_open(struct usage *usage, const struct target *target);
void usage_close(struct usage *usage);

/* Whether code or data has the function's address, so that some calls are not seen. */
bool usage_takes_address(struct usage *usage, uint64_t function);

/* Whether a direct call is followed by a read of the result. Both say no when in doubt. */
bool usage_reads_result(struct usage *usage, uint64_t function);

#endif
