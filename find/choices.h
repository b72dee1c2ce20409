/* Which implementations could an IFUNC choose? Those whose address its resolver's code takes. */
#ifndef FIND_CHOICES_H
#define FIND_CHOICES_H

#include "find/functions.h"

/*
 * Visits the file offset of each, for the resolvers of a set; one may come twice. Returns the name
 * of an IFUNC for which it found none, or NULL.
 */
const char *choices_each(const struct target *target, const struct function_set *set,
			 void (*visit)(uint64_t offset, void *context), void *context);

#endif
