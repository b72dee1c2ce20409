/* Paths as another process sees them, and lists of directories. The caller frees each result. */
#ifndef LOCATE_PATHS_H
#define LOCATE_PATHS_H

#include <sys/types.h>

#include "support/strview.h"

/*
 * realpath() for a process whose root directory we reach as `root`: an absolute link starts
 * again there, not at ours. The result is below `root`, which is "" for our own. Parts that do
 * not exist are kept, since a running program's file may be deleted.
 */
char *path_resolve(const char *root, const char *absolute_path);

/* As path_resolve(), with `root` before the result, so that we can open it. */
char *path_below(const char *root, const char *absolute_path);

/* Takes the first directory off a list like PATH, and gives `name` in it. NULL when `*list` is. */
char *path_in_next_directory(const char **list, const char *separators, const char *name);

/* Takes the next item, which may be empty, off a list with colons between. The list ends at NUL. */
struct strview path_list_next(const char **list);
bool path_list_has(const char *list, struct strview item);

/* The st_mode of the file, or 0 if there is none. */
mode_t path_mode(const char *path);

#endif
