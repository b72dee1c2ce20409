/*
 * libFuzzer target for the demanglers. Each line or tab-separated field of the input is a symbol,
 * so the lists in tests/host/demangle/ serve as seeds as they are.
 */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "demangle/demangle.h"
#include "match/sieve.h"
#include "tests/tools/demangle/words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Even where a symbol hides its words, the sieve must pass it for each. */
static void check_sieve(const char *symbol, const char *text)
{
	enum { MAX_CHECKED = 100 };
	static struct sieve sieve;
	struct span table = { .bytes = (const unsigned char *)symbol, .size = strlen(symbol) + 1 };
	char word[MAX_CHECKED];

	for (size_t at = 0; at < MAX_CHECKED && text[at]; at++) {
		struct sieve_words words = {
			{ word }, 1, .ignore_case = at % 2, .may_be_coded = true
		};
		size_t length = 0;

		for (; length < sizeof(word) - 1 && text[at + length] &&
		       strchr(WORD_LETTERS, text[at + length]);
		     length++)
			word[length] = (char)(words.ignore_case ? toupper(text[at + length])
								: text[at + length]);
		word[length] = '\0';
		if (!demangle_keeps_word(word, length, words.ignore_case))
			continue;
		sieve_fill(&sieve, table, &words);
		if (!sieve_passes(&sieve, 0))
			abort();
	}
}

static void check(const char *symbol, enum demangle_form form)
{
	static struct demangled name;
	size_t length;

	if (demangle(symbol, form, &name) != DEMANGLE_OK)
		return;
	if (name.length == 0 || name.length != strlen(name.text))
		abort();
	if (find_lost_word(symbol, name.text, &length))
		abort();
	if (demangle_may_hide_words(symbol, strlen(symbol)))
		check_sieve(symbol, name.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t start = 0, end = 0; start < size; start = ++end) {
		while (end < size && data[end] != '\n' && data[end] != '\t')
			end++;

		/* A block of its own, so that reading past the symbol is caught. */
		char *symbol = strndup((const char *)data + start, end - start);

		if (!symbol)
			abort();
		check(symbol, DEMANGLE_FULL);
		check(symbol, DEMANGLE_QUALIFIED);
		free(symbol);
	}
	return 0;
}
