/* Arrays that grow by one item at a time. */
#ifndef SUPPORT_ARRAY_H
#define SUPPORT_ARRAY_H

#include <stddef.h>

/* Adds a zeroed item, and gives it. `items` is the address of a pointer that suits grow(). */
void *array_add(void *items, size_t *count, size_t size) __attribute__((returns_nonnull));

#endif
