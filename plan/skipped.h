/* Tells the user which matches get no probe, and why. */
#ifndef PLAN_SKIPPED_H
#define PLAN_SKIPPED_H

#include "find/functions.h"

/* The word that -l prints. */
const char *state_word(enum function_state state);

/* For an assessed set. With `is_forced` they get a probe after all, and only -v says so. */
void skipped_report(const struct function_set *set, bool is_forced);

#endif
