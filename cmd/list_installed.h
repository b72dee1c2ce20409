/* -L: the installed probes, whoever made them, each with its function. */
#ifndef CMD_LIST_INSTALLED_H
#define CMD_LIST_INSTALLED_H

#include <stdbool.h>

/* `group` is NULL for all. Reports its own errors, and returns the program's exit status. */
int list_installed(const char *group, bool demangle_names);

#endif
