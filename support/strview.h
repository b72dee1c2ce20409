/* Borrowed substrings, which need not end in a NUL, and tests on strings. */
#ifndef SUPPORT_STRVIEW_H
#define SUPPORT_STRVIEW_H

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "support/span.h"

struct strview {
	const char *start; /* NULL in a zeroed one, which is not even empty text */
	size_t length;
};

static inline struct strview strview_of(const char *text)
{
	return (struct strview){ text, strlen(text) };
}

static inline struct strview strview_of_span(struct span span)
{
	return (struct strview){ (const char *)span.bytes, span.size };
}

static inline struct span span_of_view(struct strview view)
{
	return (struct span){ (const unsigned char *)view.start, view.length, false };
}

/* `offset` must not pass the end. */
static inline struct strview strview_from(struct strview view, size_t offset)
{
	return (struct strview){ view.start + offset, view.length - offset };
}

struct strview strview_between(const char *start, const char *end);

/* Takes the next word off a list with spaces or tabs between; empty at its end. */
struct strview strview_next_word(const char **list);

bool strview_equals(struct strview a, struct strview b);
bool strview_is(struct strview word, const char *text);
bool strview_has_prefix(struct strview word, const char *prefix);

/* A word list is a short set of words, written as one string with spaces between. */
bool wordlist_has(const char *list, struct strview word);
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
