/*
 * Drives the demangler from the tests: one line out for each line in.
 *
 *   (none)  the demangled name, or the symbol if there is none
 *   -q      the same, in the qualified form
 *   -s      the status
 *   -w      "lost WORD in SYMBOL" if the name breaks the promise of demangle_keeps_word(),
 *           else "hides" or "sound"
 *   -k, -i  "kept" or "invented" for a word, minding or ignoring case
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "demangle/demangle.h"
#include "tests/tools/demangle/words.h"

static const char *const status_names[] = {
	[DEMANGLE_OK] = "ok",
	[DEMANGLE_PLAIN] = "plain",
	[DEMANGLE_MALFORMED] = "malformed",
	[DEMANGLE_OVER_LIMIT] = "over limit",
};

static struct demangled name;

static const char *name_of(const char *symbol, enum demangle_form form)
{
	return demangle(symbol, form, &name) == DEMANGLE_OK ? name.text : symbol;
}

static void check_words(const char *symbol)
{
	size_t length;
	const char *word = find_lost_word(symbol, name_of(symbol, DEMANGLE_FULL), &length);

	if (!word)
		word = find_lost_word(symbol, name_of(symbol, DEMANGLE_QUALIFIED), &length);
	if (word)
		printf("lost %.*s in %s\n", (int)length, word, symbol);
	else
		puts(demangle_may_hide_words(symbol, strlen(symbol)) ? "hides" : "sound");
}

static void answer(int mode, const char *line)
{
	if (mode == 's')
		puts(status_names[demangle(line, DEMANGLE_FULL, &name)]);
	else if (mode == 'w')
		check_words(line);
	else if (mode == 'k' || mode == 'i')
		puts(demangle_keeps_word(line, strlen(line), mode == 'i') ? "kept" : "invented");
	else
		puts(name_of(line, mode == 'q' ? DEMANGLE_QUALIFIED : DEMANGLE_FULL));
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t capacity = 0;

	if (argc > 2 || (argc == 2 && (strlen(argv[1]) != 2 || !strchr("qswki", argv[1][1])))) {
		fputs("usage: demangle-filter [-q | -s | -w | -k | -i] <lines\n", stderr);
		return 2;
	}
	while (getline(&line, &capacity, stdin) >= 0) {
		line[strcspn(line, "\n")] = '\0';
		answer(argc == 2 ? argv[1][1] : 0, line);
	}
	free(line);
	return ferror(stdin) || fflush(stdout) != 0;
}
