/* Which program does a name or a COMMAND run? */
#ifndef LOCATE_PROGRAM_H
#define LOCATE_PROGRAM_H

#include "locate/loader.h"

/* The first in PATH, as the shell takes it, for the caller to free; or NULL. */
char *program_in_path(const char *name);

/* What a command loads at its start, past #! lines, env and a loader. As loader_list(). */
const char *program_list(struct load_order *order, char *const *command);

#endif
