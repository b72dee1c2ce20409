/*
 * Which strings of a table may hold one of a few words? Symbols point into their string table in
 * no order, so one pass over the table is far cheaper than a cache miss for each name.
 */
#ifndef MATCH_SIEVE_H
#define MATCH_SIEVE_H

#include "support/span.h"

enum { SIEVE_MAX_WORDS = 8, SIEVE_CELLS = 1 << 16 };

struct sieve_words {
	const char *items[SIEVE_MAX_WORDS];
	unsigned count; /* with none, every string passes */
	bool ignore_case;
	bool may_be_coded; /* pass mangled names that spell letters in a code, too */
};

/* A bit for each cell of keys, which are offsets in a table or addresses. */
struct sieve {
	uint64_t limit; /* any key from here on passes, so that damage reaches the caller */
	unsigned cell_shift;
	uint32_t marks[SIEVE_CELLS / 32];
};

/* Passes the offsets of all strings that hold a word, and a few more. `strings` ends in a NUL. */
void sieve_fill(struct sieve *sieve, struct span strings, const struct sieve_words *words);

/* Whether the bytes hold a short word. It is several times faster than memmem(). */
bool sieve_finds(struct span bytes, const char *word);

/* Lets the key pass, and with it all keys that share its cell, modulo SIEVE_CELLS. */
void sieve_add(struct sieve *sieve, uint64_t key);

static inline bool sieve_passes(const struct sieve *sieve, uint64_t key)
{
	size_t cell = (size_t)(key >> sieve->cell_shift) % SIEVE_CELLS;

	return key >= sieve->limit || sieve->marks[cell / 32] >> cell % 32 & 1;
}

#endif
