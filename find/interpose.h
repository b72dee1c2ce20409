/* The loader binds a name to the first file that exports it, as an allocator does with malloc. */
#ifndef FIND_INTERPOSE_H
#define FIND_INTERPOSE_H

#include "find/matches.h"

/* Names each file that is not probed but takes the calls of a match, in a process or a COMMAND. */
void interpose_warn(const struct matches *matches);

#endif
