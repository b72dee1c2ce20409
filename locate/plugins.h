/* Libraries that a file may load later, with dlopen(). Only for hints: the list is a guess. */
#ifndef LOCATE_PLUGINS_H
#define LOCATE_PLUGINS_H

#include "locate/loader.h"

/*
 * Lists the file, what it needs, and what the loader would find for each library name in its
 * .rodata or among the words of `command`, which may be NULL. The caller frees the order.
 */
void plugins_list(struct load_order *order, const char *path, char *const *command);

#endif
