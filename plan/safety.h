/* Finds the functions whose entry cannot take a probe. */
#ifndef PLAN_SAFETY_H
#define PLAN_SAFETY_H

#include "find/functions.h"

/* Sets `state` and `hazard` of each function (a resolver keeps the hazard that it has). */
void safety_assess(const struct target *target, struct function_set *set);

#endif
