/* Libraries that a file may load later, with dlopen(). Only for hints: the list is a guess. */
#ifndef LOCATE_PLUGINS_H
#define LOCATE_PLUGINS_H

#include "locate/loader.h"

/*
 * The file, what it needs, and what the loader would find for each name of a library in its data or
 * among the words of `command`, which may be NULL. Free the order.
 */
void plugins_list(struct load_order *order, const char *path, char *const *command);

#endif
