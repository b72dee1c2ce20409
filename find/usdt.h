/* Finds USDT markers: the instruction sites that a file's notes name as provider:name. */
#ifndef FIND_USDT_H
#define FIND_USDT_H

#include "find/functions.h"

/* Adds those that match to an empty set; with no matcher, all. Returns NULL or a whole message. */
const char *usdt_matching(struct function_set *set, const struct target *target,
			  struct matcher *matcher);

#endif
