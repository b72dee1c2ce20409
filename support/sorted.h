/* Arrays of items that each start with a uint64_t, and are in the order of that key. */
#ifndef SUPPORT_SORTED_H
#define SUPPORT_SORTED_H

#include <stddef.h>
#include <stdint.h>

/* `items` may be NULL if there are none. */
void sorted_make(void *items, size_t count, size_t size);

/* How many have a key below this one. */
size_t sorted_below(const void *items, size_t count, size_t size, uint64_t key);

/* The last whose key is at most this one, or NULL. */
void *sorted_nearest(const void *items, size_t count, size_t size, uint64_t key);

#endif
