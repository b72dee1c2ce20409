#include "support/search.h"

#include <stdlib.h>

size_t search_first(const void *table, size_t count, uint64_t key,
		    uint64_t (*key_at)(const void *table, size_t index))
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (key_at(table, middle) < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct keyed_items {
	const char *items;
	size_t size;
};

static int by_key(const void *left, const void *right)
{
	return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

void sorted_make(void *items, size_t count, size_t size)
{
	if (count)
		qsort(items, count, size, by_key);
}

static uint64_t leading_key(const void *context, size_t index)
{
	const struct keyed_items *table = context;

	return *(const uint64_t *)(table->items + index * table->size);
}

size_t sorted_below(const void *items, size_t count, size_t size, uint64_t key)
{
	return search_first(&(struct keyed_items){ items, size }, count, key, leading_key);
}

void *sorted_nearest(const void *items, size_t count, size_t size, uint64_t key)
{
	count = sorted_below(items, count, size, key + 1);
	return count ? (char *)items + (count - 1) * size : NULL;
}
