/* -l: a row for each name and offset. */
#ifndef CMD_LIST_FUNCTIONS_H
#define CMD_LIST_FUNCTIONS_H

#include "find/functions.h"

void list_functions(const struct target *target, struct function_set *set);

#endif
