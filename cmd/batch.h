/*
 * Many writes to uprobe_events, under its lock. Nothing is printed meanwhile, or a pager that has
 * stopped reading would hang every other uprobe. A signal takes effect between two steps, once
 * stdout says what was done.
 */
#ifndef CMD_BATCH_H
#define CMD_BATCH_H

#include "tracefs.h"

void batch_begin(const struct tracefs *tracefs);

/* Whether to take the next step. If there is a `verb`, a terminal is shown the progress. */
bool batch_continues(const char *verb, size_t done, size_t total);

/* Unlocks; then the caller prints what was done. */
void batch_end(const struct tracefs *tracefs);

/* Call this after printing. It ends the program if a signal came. */
void batch_obey_signal(void);

#endif
