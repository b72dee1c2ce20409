/* Tells the user which matches get no probe, and why. */
#ifndef PLAN_SKIPPED_H
#define PLAN_SKIPPED_H

#include "find/points.h"

/* The word that -l prints. */
const char *state_word(enum function_state state);

/* For the points of an assessed set. With `is_forced` they get a probe after all, and only -v says
 * so. */
void skipped_report(const struct points *points, const struct function_set *set, bool is_forced);

#endif
