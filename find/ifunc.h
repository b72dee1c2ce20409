/* Finds the implementation that the loader chose for an IFUNC, without loading anything. */
#ifndef FIND_IFUNC_H
#define FIND_IFUNC_H

#include "find/function.h"
#include "find/target.h"

/*
 * Each function with is_resolver set either becomes its implementation (address and offset change,
 * size is 0, is_implementation is set and is_resolver cleared) or gets a `hazard` that says why
 * not and what to try. The order of `functions` does not matter and is kept.
 */
void ifunc_resolve(const struct target *target, struct function *functions, size_t count);

#endif
