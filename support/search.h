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

#endif
