/*
 * Warns of interposition: the loader binds a name to the first file that exports it, so that an
 * allocator takes the calls of malloc.
 */
#ifndef FIND_INTERPOSE_H
#define FIND_INTERPOSE_H

#include "find/matches.h"

/* Names each file that is not probed but takes the calls of a match, in a process or a COMMAND. */
void interpose_warn(const struct matches *matches);

#endif
