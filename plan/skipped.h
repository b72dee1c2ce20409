/* Tells the user which matches get no probe, and why. */
#ifndef PLAN_SKIPPED_H
#define PLAN_SKIPPED_H

#include "plan/points.h"

/* The word that -l prints. */
const char *state_word(enum function_state state);

/* -f forces what is unsafe, but not what cannot be written. */
bool is_skipped(const struct point *point, bool force);

/* Only -v names those that are forced. */
void skipped_report(const struct points *points, bool is_forced);

/* For an assessed set. */
void skipped_warn_of_old_versions(const struct function_set *set);

#endif
