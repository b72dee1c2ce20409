/* The promise of demangle_keeps_word(), as a check that the filter and the fuzzer share. */
#ifndef TESTS_DEMANGLE_WORDS_H
#define TESTS_DEMANGLE_WORDS_H

#include <string.h>

#include "demangle/demangle.h"

#define WORD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

/*
 * The first word of `text` that is said to be kept though `symbol` lacks it, or NULL. Whole runs of
 * letters suffice: a part of a run is in the symbol, or is not kept, whenever the run is.
 */
static inline const char *find_lost_word(const char *symbol, const char *text, size_t *length)
{
	size_t symbol_length = strlen(symbol);

	if (demangle_may_hide_words(symbol, symbol_length))
		return NULL;
	for (; *text; text += *length ? *length : 1) {
		*length = strspn(text, WORD_LETTERS);
		if (*length && !memmem(symbol, symbol_length, text, *length) &&
		    demangle_keeps_word(text, *length, false))
			return text;
	}
	return NULL;
}

#endif
