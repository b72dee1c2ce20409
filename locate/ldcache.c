#include "locate/ldcache.h"

#include <limits.h>

#include "support/strview.h"

#define OLD_MAGIC "ld.so-1.7.0"
#define MAGIC "glibc-ld.so.cache1.1"

enum { OLD_COUNT = 12, OLD_HEADER_SIZE = 16, OLD_ENTRY_SIZE = 12 };
enum { HEADER_COUNT = 20, HEADER_SIZE = 48 };
enum { ENTRY_NAME = 4, ENTRY_PATH = 8, ENTRY_HWCAP = 16, ENTRY_SIZE = 24 };

static bool starts_with(struct span cache, const char *magic)
{
	return strview_has_prefix(strview_of_span(cache), magic);
}

static const char *string_at(struct span cache, uint64_t offset)
{
	return span_short_string(cache, span_u32(cache, offset), PATH_MAX);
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

	uint64_t end = HEADER_SIZE + (uint64_t)span_u32(cache, HEADER_COUNT) * ENTRY_SIZE;

	if (end > cache.size)
		return "damaged: its table is cut short";
	for (uint64_t at = HEADER_SIZE; at < end; at += ENTRY_SIZE) {
		struct ld_cache_entry entry = {
			.name = string_at(cache, at + ENTRY_NAME),
			.path = string_at(cache, at + ENTRY_PATH),
			.is_cpu_variant = span_u64(cache, at + ENTRY_HWCAP),
		};

		if (!entry.name || !entry.path)
			return "damaged: a name is cut short";
		visit(&entry, context);
	}
	return NULL;
}
