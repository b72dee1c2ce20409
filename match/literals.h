/*
 * What a regexp needs of any name that it matches, found without running it: words that must all
 * occur, or of which one must. Also weighs the regexp, since regcomp() has no limits of its own.
 */
#ifndef MATCH_LITERALS_H
#define MATCH_LITERALS_H

#include <stdbool.h>
#include <stdint.h>

#include "match/sieve.h"
#include "support/memory.h"

enum {
	REGEXP_MAX_SIZE = 32768,   /* bytes, and characters once repetitions are written out */
	REGEXP_MAX_CHOICES = 4096, /* alternatives and optional parts, written out likewise */
	REGEXP_MAX_DEPTH = 64,
	REGEXP_MAX_STANDSTILLS = 8, /* glibc takes gigabytes for 64 of \b in a row */
	LITERALS_MAX_NEEDS = 96,
};

struct literal_rules {
	bool is_extended, ignore_case;
	bool for_mangled; /* keep only the words that demangling cannot invent */
};

struct need {
	const char *word; /* if NULL, `parts` are what is needed */
	bool is_choice;   /* one of the parts is enough */
	struct need *parts, *next;
};

/* Never copy this struct: `root` points into it. */
struct literals {
	const struct need *root; /* NULL if any name might match */
	bool ignore_case;
	bool has_leading_space; /* at the start of any alternative */
	bool is_regular;        /* has no back-reference or doubtful syntax, so it can be wrapped */
	bool has_open_repetition;
	uint64_t wildcards; /* atoms that are no literals, once repetitions are written out */
	unsigned count;
	struct need needs[LITERALS_MAX_NEEDS];
	struct string_pool words;
};

/* Returns NULL, or why the regexp is refused. Free the literals either way. */
const char *literals_find(struct literals *literals, const char *regexp,
			  struct literal_rules rules);
void literals_free(struct literals *literals);

/* Words of which a match holds at least one; none if there are too many or only short ones. */
struct sieve_words literals_sieve_words(const struct literals *literals);

/* False only if the regexp cannot match NAME or NAME@VERSION. `version` may be NULL. */
bool literals_allow(const struct literals *literals, const char *name, const char *version);

#endif
