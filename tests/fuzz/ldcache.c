/* libFuzzer target for the loader's cache. The input is a whole ld.so.cache. */
#include <limits.h>
#include <stdlib.h>

#include "locate/ldcache.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct ld_cache_entry *entry, void *context)
{
	(void)context;
	if (strlen(entry->name) >= PATH_MAX || strlen(entry->path) >= PATH_MAX)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	ld_cache_each((struct span){ .bytes = data, .size = size }, check, NULL);
	return 0;
}
