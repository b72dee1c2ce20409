/* The one test that every breakpoint passes, whatever it serves. */
#ifndef FIND_HAZARDS_H
#define FIND_HAZARDS_H

#include "find/function.h"
#include "find/target.h"

/* NULL, or why the instruction at this file offset cannot take a probe; a literal. */
const char *hazard_at(const struct target *target, uint64_t offset);

/* The same for a function or a place: sets its `hazard`, and gives its state. */
enum function_state hazard_assess(const struct target *target, struct function *function);

#endif
