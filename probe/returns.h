/* Which functions does a return probe break? */
#ifndef PROBE_RETURNS_H
#define PROBE_RETURNS_H

#include "find/functions.h"

/* Gives STATE_NO_RETURN_PROBE and a hazard to those among the functions in STATE_OK. */
void returns_assess(const struct target *target, struct function_set *set);

#endif
