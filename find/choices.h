/* Finds the implementations that an IFUNC could choose: those whose address its resolver takes. */
#ifndef FIND_CHOICES_H
#define FIND_CHOICES_H

#include "find/function.h"
#include "find/target.h"

/*
 * Visits the file offset of each implementation, perhaps twice. The resolvers are sorted by offset.
 * Returns the name of an IFUNC for which it found none, or NULL.
 */
const char *choices_each(const struct target *target, const struct function *resolvers,
			 size_t count, void (*visit)(uint64_t offset, void *context),
			 void *context);

#endif
