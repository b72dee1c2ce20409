/* The list of libraries that ldconfig writes for glibc's loader. */
#ifndef LOCATE_LDCACHE_H
#define LOCATE_LDCACHE_H

#include "support/span.h"

#define LD_CACHE_PATH "/etc/ld.so.cache"

struct ld_cache_entry {
	const char *name, *path; /* point into the cache */
	bool is_cpu_variant;     /* the loader takes it on some processors only */
};

typedef void ld_cache_visitor(const struct ld_cache_entry *entry, void *context);

/* Visits the entries in the loader's order. Returns NULL, or the damage that stopped it. */
const char *ld_cache_each(struct span cache, ld_cache_visitor *visit, void *context);

#endif
