/* Tells whether an instruction can take a breakpoint. Every kind of site asks here. */
#ifndef FIND_HAZARDS_H
#define FIND_HAZARDS_H

#include "find/function.h"
#include "find/target.h"

/* Returns why the instruction at this file offset cannot take a probe, as a literal; or NULL. */
const char *hazard_at(const struct target *target, uint64_t offset);

/* Does the same for a function or a place: sets its `hazard`, and returns its state. */
enum function_state hazard_assess(const struct target *target, struct function *function);

#endif
