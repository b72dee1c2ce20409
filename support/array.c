#include "support/array.h"

#include <string.h>

#include "support/memory.h"

void *array_add(void *items, size_t *count, size_t size)
{
	char *first;

	memcpy(&first, items, sizeof(first));
	first = grow(first, *count, size);
	memcpy(items, &first, sizeof(first));
	return memset(first + (*count)++ * size, 0, size);
}
