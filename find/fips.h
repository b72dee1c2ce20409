/*
 * FIPS 140 modules that hash their own code in memory when a program starts. A breakpoint there
 * fails that test, and so aborts every program that starts while the probe is enabled.
 */
#ifndef FIND_FIPS_H
#define FIND_FIPS_H

#include "find/target.h"

/* Fills in `fips`, once the target has its debug file and Go's table. */
void fips_find(struct target *target);

/* NULL, or why the code at this file offset must not change; a literal. */
const char *fips_hazard(const struct target *target, uint64_t offset);

#endif
