#include "support/memory.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/report.h"

enum { POOL_BLOCK_SIZE = 1 << 16 };

struct pool_block {
	struct pool_block *older;
	char text[];
};

static void *reserve;

void out_of_memory(void)
{
	static bool is_exiting;

	/* exit() must not be called from its own handlers. */
	if (is_exiting)
		_exit(EXIT_TROUBLE);
	is_exiting = true;
	free(reserve);
	/* Not report_error(), which allocates. */
	fputs("uprobe: out of memory\n", stderr);
	exit(EXIT_TROUBLE);
}

void memory_reserve(size_t size)
{
	reserve = xreallocarray(reserve, size, 1);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
	return checked(reallocarray(items, count ? count : 1, size));
}

void *grow(void *items, size_t count, size_t size)
{
	bool is_full = (count & (count - 1)) == 0;

	return is_full || !items ? xreallocarray(items, count * 2, size) : items;
}

void *array_add(void *items, size_t *count, size_t size)
{
	char *first;

	memcpy(&first, items, sizeof(first));
	first = grow(first, *count, size);
	memcpy(items, &first, sizeof(first));
	return memset(first + (*count)++ * size, 0, size);
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void text_extend(char **text, const char *separator, const char *more)
{
	char *earlier = *text;

	*text = xasprintf("%s%s%s", earlier ? earlier : "", earlier ? separator : "", more);
	free(earlier);
}

void free_text_at(char **text)
{
	free(*text);
}

char *pool_copy(struct string_pool *pool, const char *text, size_t length)
{
	if (length >= pool->unused) {
		size_t size = POOL_BLOCK_SIZE + length;
		struct pool_block *block = xreallocarray(NULL, 1, sizeof(*block) + size);

		block->older = pool->newest;
		*pool = (struct string_pool){ block, size };
	}
	pool->unused -= length + 1;

	char *copy = memcpy(pool->newest->text + pool->unused, text, length);

	copy[length] = '\0';
	return copy;
}

char *pool_string(struct string_pool *pool, const char *text)
{
	return pool_copy(pool, text, strlen(text));
}

char *pool_take(struct string_pool *pool, char *text)
{
	char *copy = pool_string(pool, text);

	free(text);
	return copy;
}

void pool_free(struct string_pool *pool)
{
	while (pool->newest) {
		struct pool_block *older = pool->newest->older;

		free(pool->newest);
		pool->newest = older;
	}
	pool->unused = 0;
}
