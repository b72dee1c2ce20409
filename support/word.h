/* A borrowed piece of a string, which need not end in a NUL. */
#ifndef SUPPORT_WORD_H
#define SUPPORT_WORD_H

#include <stdbool.h>
#include <stddef.h>

struct word {
	const char *start; /* NULL in a zeroed one, which is not even empty text */
	size_t length;
};

struct word word_of(const char *text);
struct word word_between(const char *start, const char *end);

/* Takes the next word off a list with spaces or tabs between; empty at its end. */
struct word word_next(const char **list);

bool word_equals(struct word a, struct word b);
bool word_is(struct word word, const char *text);
bool word_has_prefix(struct word word, const char *prefix);

#endif
