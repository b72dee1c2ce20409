/* The loader's own list of a running process's files, which it keeps for debuggers. */
#ifndef LOCATE_LINKMAP_H
#define LOCATE_LINKMAP_H

#include "locate/process.h"

/*
 * Moves to the front of the process's mappings those that the list has before the loader itself, in
 * symbol lookup order. All of those were loaded at the start. Returns how many; 0 if it cannot
 * tell.
 */
size_t link_map_sort(struct process *process);

#endif
