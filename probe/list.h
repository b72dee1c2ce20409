/* -l: a row for each name and offset. */
#ifndef PROBE_LIST_H
#define PROBE_LIST_H

#include "find/functions.h"

void list_functions(const struct target *target, struct function_set *set);

#endif
