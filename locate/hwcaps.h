/* glibc-hwcaps: builds of a library for newer processors, which the loader prefers if they suit. */
#ifndef LOCATE_HWCAPS_H
#define LOCATE_HWCAPS_H

#include "elfparse.h"

#define HWCAPS_DIRECTORY "glibc-hwcaps/"

/*
 * The folders to try in HWCAPS_DIRECTORY, best first, for the caller to free:
 * "x86-64-v3:x86-64-v2:". `prepend` and `mask` are the loader's options, or NULL.
 */
char *hwcaps_levels(const struct elf *program, const char *prepend, const char *mask);

/* Ranks a path in one of the folders of `levels`: above 1, and higher is better. Otherwise 0. */
unsigned hwcaps_rank(const char *path, const char *levels);

#endif
