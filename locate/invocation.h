/* A loader that is run as a command: ld.so [OPTION]... PROGRAM. */
#ifndef LOCATE_INVOCATION_H
#define LOCATE_INVOCATION_H

#include "locate/loader.h"

/* Whether the file is glibc's or musl's loader, by what it defines and whatever its name. */
bool invocation_is_loader(const char *path);

/* As loader_list(), for the loader at `path` run with the arguments `words`, from argv[0] on. */
const char *invocation_list(struct load_order *order, const char *path, char *const *words,
			    struct loader_settings settings);

#endif
