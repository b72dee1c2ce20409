/* Tells the user which matches get no probe, and why. */
#ifndef PLAN_SKIPPED_H
#define PLAN_SKIPPED_H

#include "find/points.h"

/* The word that -l prints. */
const char *state_word(enum function_state state);

/* -f forces what is unsafe, but not what cannot be written. */
bool is_skipped(const struct point *point, bool force);

/* For the points of an assessed set. Only -v names those that are forced. */
void skipped_report(const struct points *points, const struct function_set *set, bool is_forced);

#endif
