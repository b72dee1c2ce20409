/* What a run must record and keep to answer what was asked, and no more. */
#ifndef RUN_NEEDS_H
#define RUN_NEEDS_H

#include "run/hits.h"

/* Fails if this architecture or any kernel cannot give a value that is used. */
const char *needs_work_out(struct hits *hits);

/* Once the plan has its events: fails if they cannot serve those values. */
const char *needs_check_events(const struct hits *hits);

#endif
