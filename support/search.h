/* The one binary search, for where bsearch() will not do: it finds no first or nearest item. */
#ifndef SUPPORT_SEARCH_H
#define SUPPORT_SEARCH_H

#include <stddef.h>
#include <stdint.h>

/*
 * The index of the first of `count` items whose key is at least `key`, or else `count`. If the keys
 * do not ascend, as in a damaged file, it is still some index from 0 to `count`.
 */
size_t search_first(const void *table, size_t count, uint64_t key,
		    uint64_t (*key_at)(const void *table, size_t index));

/* For qsort(). */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* The rest serve arrays whose items each start with a uint64_t key, and are sorted by it. */

/* `items` may be NULL if there are none. */
void sorted_make(void *items, size_t count, size_t size);

/* How many have a key below this one. */
size_t sorted_below(const void *items, size_t count, size_t size, uint64_t key);

/* The last whose key is at most this one, or NULL. */
void *sorted_nearest(const void *items, size_t count, size_t size, uint64_t key);

#endif
