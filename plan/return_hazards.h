/* Finds the functions that a uretprobe would break by what they themselves do. */
#ifndef PLAN_RETURN_HAZARDS_H
#define PLAN_RETURN_HAZARDS_H

#include "find/functions.h"

/*
 * Gives STATE_NO_RETURN_PROBE and a hazard to each such function that is in STATE_OK. It looks at
 * every name that the target has for an offset, selected or not.
 */
void return_hazards_assess(const struct target *target, struct function_set *set);

#endif
