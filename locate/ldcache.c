#include "locate/ldcache.h"

#include <limits.h>

#define OLD_MAGIC "ld.so-1.7.0"
#define MAGIC "glibc-ld.so.cache1.1"

enum { OLD_COUNT = 12, OLD_HEADER_SIZE = 16, OLD_ENTRY_SIZE = 12 };
enum { HEADER_COUNT = 20, HEADER_SIZE = 48 };
enum { ENTRY_NAME = 4, ENTRY_PATH = 8, ENTRY_HWCAP = 16, ENTRY_SIZE = 24 };

static bool starts_with(struct span cache, const char *magic)
{
	return span_has(cache, 0, strlen(magic)) && !memcmp(cache.bytes, magic, strlen(magic));
}

const char *ld_cache_each(struct span cache, ld_cache_visitor *visit, void *context)
{
	cache.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	/* Before glibc 2.32, a table for libc5 came first. */
	if (starts_with(cache, OLD_MAGIC))
		cache = span_from(cache, OLD_HEADER_SIZE + (uint64_t)span_u32(cache, OLD_COUNT) *
								   OLD_ENTRY_SIZE);
	if (!starts_with(cache, MAGIC))
		return "its header is damaged or of an unknown format";

	uint64_t size = (uint64_t)span_u32(cache, HEADER_COUNT) * ENTRY_SIZE;
	struct span table = span_slice(cache, HEADER_SIZE, size);

	if (!table.bytes)
		return "damaged: its table is cut short";
	for (uint64_t at = 0; at < size; at += ENTRY_SIZE) {
		struct ld_cache_entry entry = {
			.name = span_short_string(cache, span_u32(table, at + ENTRY_NAME),
						  PATH_MAX),
			.path = span_short_string(cache, span_u32(table, at + ENTRY_PATH),
						  PATH_MAX),
			.is_cpu_variant = span_u64(table, at + ENTRY_HWCAP) != 0,
		};

		if (!entry.name || !entry.path)
			return "damaged: a name is cut short";
		visit(&entry, context);
	}
	return NULL;
}
