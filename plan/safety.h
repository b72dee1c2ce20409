/* Do no harm: which functions cannot take a probe? */
#ifndef PLAN_SAFETY_H
#define PLAN_SAFETY_H

#include "find/functions.h"

/*
 * Sets `state` and `hazard` of each function (a resolver keeps the hazard that it has).
 * STATE_NO_RETURN_PROBE is given only with `for_return`, and looks at every name that the target
 * has for the offset, selected or not.
 */
void safety_assess(const struct target *target, struct function_set *set, bool for_return);

/* Whether C++ exceptions or Rust panics may unwind through this file's functions. */
bool safety_may_unwind(const struct target *target);

#endif
