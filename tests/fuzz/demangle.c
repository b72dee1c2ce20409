/*
 * libFuzzer target for the demanglers. Each line or tab-separated field of the input is a symbol,
 * so the lists in tests/demangle/ serve as seeds as they are.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "demangle/demangle.h"
#include "tests/demangle/words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
