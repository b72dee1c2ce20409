/* Borrowed substrings, which need not end in a NUL, and tests on strings. */
#ifndef SUPPORT_WORD_H
#define SUPPORT_WORD_H

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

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

/* A word list is a short set of words, written as one string with spaces between. */
bool wordlist_has(const char *list, struct word word);
bool wordlist_has_prefix_of(const char *list, const char *text);

static inline bool has_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool is_identifier_char(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

#endif
