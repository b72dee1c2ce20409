/* Builds of a library for newer processors, which glibc's loader prefers if this one suits them. */
#ifndef LOCATE_HWCAPS_H
#define LOCATE_HWCAPS_H

#include "elfparse.h"

#define HWCAPS_DIRECTORY "glibc-hwcaps/"

/*
 * The folders to try in HWCAPS_DIRECTORY, best first, for the caller to free:
 * "x86-64-v3:x86-64-v2:". `prepend` and `mask` are the loader's options, or NULL.
 */
char *hwcaps_levels(const struct elf *program, const char *prepend, const char *mask);

/* Above 1, and the higher the better, for a path in one of those folders; else 0. */
unsigned hwcaps_rank(const char *path, const char *levels);

#endif
