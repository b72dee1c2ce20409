/* Builds of a library for newer processors, which glibc's loader prefers if this one suits them. */
#ifndef LOCATE_HWCAPS_H
#define LOCATE_HWCAPS_H

#include "elfparse.h"

#define HWCAPS_DIRECTORY "glibc-hwcaps/"

/* The folders to try in HWCAPS_DIRECTORY, best first: "x86-64-v3/ x86-64-v2/ ". */
const char *hwcaps_in(const char *directory_with_slash, const struct elf *program);

/* Above 1, and the higher the better, for a path in such a folder; else 0. */
unsigned hwcaps_rank(const char *path, const struct elf *program);

#endif
