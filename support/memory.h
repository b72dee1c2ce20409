/* Allocation that ends the program with an error when memory runs out. */
#ifndef SUPPORT_MEMORY_H
#define SUPPORT_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#define VPRINTF_LIKE(index) __attribute__((format(printf, index, 0)))

_Noreturn void out_of_memory(void);

/* Sets so much aside, for the handlers of exit() to use when memory has run out. */
void memory_reserve(size_t size);

/* The caller frees these. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) VPRINTF_LIKE(1)
	__attribute__((returns_nonnull));

/* Appends to `*text`, which is from malloc(), or else is NULL and then gets no separator. */
void text_extend(char **text, const char *separator, const char *more);

/* Frees a local `char *` when its scope ends. */
#define AUTOFREE __attribute__((cleanup(free_text_at)))
void free_text_at(char **text);

/* Makes room for one more item in an array of `count`. The array starts as NULL. */
void *grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed item to such an array, and returns it. `items` is the address of its pointer. */
void *array_add(void *items, size_t *count, size_t size) __attribute__((returns_nonnull));

/* How many items ahead of its use a scattered string is asked for. */
enum { LOOK_AHEAD = 8 };

/* Starts loading a cache line. Never faults, whatever the address. */
static inline void prefetch_ahead(const void *start, size_t distance)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	__builtin_prefetch((const void *)((uintptr_t)start + distance));
}

static inline void prefetch_text(const char *text)
{
	prefetch_ahead(text, 0);
	prefetch_ahead(text, 64);
}

/* Many strings with one owner. Empty when zeroed. */
struct string_pool {
	struct pool_block *newest;
	size_t unused;
};

/* A NUL-terminated copy, valid until pool_free(). */
char *pool_copy(struct string_pool *pool, const char *text, size_t length);
char *pool_string(struct string_pool *pool, const char *text);
char *pool_take(struct string_pool *pool, char *text); /* frees the text */
void pool_free(struct string_pool *pool);

#endif
