/* Which functions does a return probe break? */
#ifndef PLAN_RETURNS_H
#define PLAN_RETURNS_H

#include "find/functions.h"

/* Gives STATE_NO_RETURN_PROBE and a hazard to those among the functions in STATE_OK. */
void returns_assess(const struct target *target, struct function_set *set);

#endif
