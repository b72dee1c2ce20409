/* Turns the types and values that only a run can show into fetches that the kernel can make. */
#ifndef PLAN_ARGTYPES_H
#define PLAN_ARGTYPES_H

#include "elfparse.h"
#include "kernel/fetch.h"

#define NEEDS_RUN "needs -t or -c, since the kernel cannot show it"
#define RUN_TYPES "bytes:LENGTH str strview stdstring sockaddr f32 f64"

bool argtypes_needs_run(const struct fetch *typed);

/*
 * Splits a value into its parts. The first of `parts` is the fetch as it was typed, with its name,
 * and the others are zeroed. Those that the value needs get their `part`, and are yet to be placed.
 * Fails with the cause alone.
 */
const char *argtypes_split(struct fetch parts[static PART_COUNT], const struct elf *elf);

#endif
