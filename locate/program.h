/* Which program does a name or a COMMAND run? */
#ifndef LOCATE_PROGRAM_H
#define LOCATE_PROGRAM_H

#include "locate/loader.h"

/* The first program of that name in PATH, for the caller to free; or NULL. */
char *program_in_path(const char *name);

/* As loader_list(), for the program that a command runs after any #! lines, env and ld.so. */
const char *program_list(struct load_order *order, char *const *command);

#endif
