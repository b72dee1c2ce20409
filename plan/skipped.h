/* Tells the user which matches get no probe, and why. */
#ifndef PLAN_SKIPPED_H
#define PLAN_SKIPPED_H

#include "plan/points.h"

/* Returns the word that -l prints for a state. */
const char *state_word(enum function_state state);

/* -f forces what is unsafe, but not what cannot be written. */
bool is_skipped(const struct point *point, bool force);

/* Reports the skipped points. A run gives one note for each cause. Those that -f forces need -v. */
void skipped_report(const struct points *points, bool is_forced, bool is_run);

/* Warns where only an old version of an IFUNC's name gets a probe. The set has been assessed. */
void skipped_warn_of_old_versions(const struct function_set *set);

#endif
