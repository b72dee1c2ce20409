#include "support/search.h"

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
