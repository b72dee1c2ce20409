/*
 * How a file's code uses its own functions. A compiler may drop a parameter or the result of one
 * whose calls it all sees, and DWARF need not say so. The first question searches the whole file.
 */
#ifndef FIND_USAGE_H
#define FIND_USAGE_H

#include "find/functions.h"

/* Whether code or data has its address, so that some calls are not seen. False if in doubt. */
bool usage_takes_address(struct function_set *set, const struct target *target, uint64_t function);

/* Whether a direct call is followed by a read of the result. False if in doubt. */
bool usage_reads_result(struct function_set *set, const struct target *target, uint64_t function);

#endif
