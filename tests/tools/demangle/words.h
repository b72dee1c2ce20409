/* The promise of demangle_keeps_word(), as a check that the filter and the fuzzer share. */
#ifndef TESTS_DEMANGLE_WORDS_H
#define TESTS_DEMANGLE_WORDS_H

#include <string.h>

#include "demangle/demangle.h"

#define WORD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/*
 * The first word of `text` that is said to be kept though `symbol` lacks it, or NULL. The longest
 * from each start suffices: a shorter one is in the symbol, or is not kept, whenever that is.
 */
static inline const char *find_lost_word(const char *symbol, const char *text, size_t *length)
{
	size_t symbol_length = strlen(symbol);

	if (demangle_may_hide_words(symbol, symbol_length))
		return NULL;
	for (const char *at = text; *at; at++) {
		/* A long run of digits and letters would take quadratic time. */
		for (*length = 0;
		     *length < 256 && at[*length] && strchr(WORD_LETTERS, at[*length]);)
			++*length;
		if (*length > 1 && !memmem(symbol, symbol_length, at, *length) &&
		    demangle_keeps_word(at, *length, false))
			return at;
	}
	return NULL;
}

#endif
