/*
 * libFuzzer target: "FLAGS REGEXP\nNAME". Whatever regexec() matches, the literals and the sieve
 * must let through; and text that is matched without it must get the same answer.
 */
#include <regex.h>
#include <stdlib.h>

#include "names.h"

/* libc's matcher is only the oracle here, and is slow or worse on large or nested repetitions. */
enum { MAX_CHECKED_REGEXP = 24, MAX_CHECKED_WILDCARDS = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_tame(const struct literals *literals, const char *regexp)
{
	unsigned repetitions = 0;

	for (const char *at = regexp; (at = strpbrk(at, "*+?{")); at++)
		repetitions++;
	return literals->is_regular && literals->wildcards <= MAX_CHECKED_WILDCARDS &&
	       repetitions <= 2 && strlen(regexp) <= MAX_CHECKED_REGEXP;
}

static void check_plain(const char *regexp, int flags, const char *name, bool matches)
{
	struct pattern pattern = { .text = regexp,
				   .syntax = flags & REG_EXTENDED ? SYNTAX_EXTENDED : SYNTAX_BASIC,
				   .ignore_case = flags & REG_ICASE };
	struct matcher matcher;

	if (!matcher_compile(&matcher, &pattern) && matcher.is_plain && *regexp != ' ' &&
	    matches != !!matcher_match(&matcher, &(struct name){ .symbol = name, .shown = name }))
		abort();
	matcher_free(&matcher);
}

static void check(const struct literals *literals, const char *regexp, int flags, const char *name)
{
	static struct sieve sieve;
	struct sieve_words words = literals_sieve_words(literals);
	struct span table = { .bytes = (const unsigned char *)name, .size = strlen(name) + 1 };
	regex_t compiled;

	sieve_fill(&sieve, table, &words);
	if (!is_tame(literals, regexp) || regcomp(&compiled, regexp, flags | REG_NOSUB))
		return;

	bool matches = regexec(&compiled, name, 0, NULL, 0) == 0;

	if (matches && !(literals_allow(literals, name, NULL) && sieve_passes(&sieve, 0)))
		abort();
	check_plain(regexp, flags, name, matches);
	regfree(&compiled);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;

	struct literal_rules rules = { data[0] & 1, data[0] & 2, data[0] & 4 };
	char *regexp = strndup((const char *)data + 2, size - 2), *name = regexp;
	struct literals literals;

	if (!regexp)
		abort();
	strsep(&name, "\n");
	if (!literals_find(&literals, regexp, rules) && name)
		check(&literals, regexp,
		      (rules.is_extended ? REG_EXTENDED : 0) | (rules.ignore_case ? REG_ICASE : 0),
		      name);
	literals_free(&literals);
	free(regexp);
	return 0;
}
