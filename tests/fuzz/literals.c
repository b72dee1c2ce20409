/*
 * libFuzzer target: "FLAGS REGEXP\nNAME". Whatever regexec() matches, the literals and the sieve
 * must let through.
 */
#include <regex.h>
#include <stdlib.h>

#include "match/literals.h"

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

static void check(const struct literals *literals, const char *regexp, int flags, const char *name)
{
	static struct sieve sieve;
	struct sieve_words words = literals_sieve_words(literals);
	struct span table = { .bytes = (const unsigned char *)name,
			      .size = SPAN_SIZE(strlen(name) + 1) };
	regex_t compiled;

	sieve_fill(&sieve, table, &words);
	if (!is_tame(literals, regexp) || regcomp(&compiled, regexp, flags | REG_NOSUB))
		return;
	if (regexec(&compiled, name, 0, NULL, 0) == 0 &&
	    !(literals_allow(literals, name, NULL) && sieve_passes(&sieve, 0)))
		abort();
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
