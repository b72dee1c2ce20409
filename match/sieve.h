/*
 * Which strings of a table may hold one of a few words? Symbols point into their string table in
 * no order, so one pass over the table is far cheaper than a cache miss for each name.
 */
#ifndef MATCH_SIEVE_H
#define MATCH_SIEVE_H

#include "support/span.h"

enum { SIEVE_MAX_WORDS = 8, SIEVE_CELLS = 1 << 18 };

struct sieve_words {
	const char *items[SIEVE_MAX_WORDS];
	unsigned count; /* with none, every string passes */
	bool ignore_case;
	bool may_be_coded; /* pass mangled names that spell letters in a code, too */
};

/* A bit for each cell of the table, whatever its size. */
struct sieve {
	size_t size; /* any offset from here on passes, so that damage reaches the caller */
	unsigned cell_shift;
	uint8_t marks[SIEVE_CELLS / 8];
};

/* `strings` ends in a NUL. */
void sieve_fill(struct sieve *sieve, struct span strings, const struct sieve_words *words);

/* False only if the string at `offset` holds none of the words. */
static inline bool sieve_passes(const struct sieve *sieve, uint32_t offset)
{
	size_t cell = (size_t)offset >> sieve->cell_shift;

	return offset >= sieve->size || sieve->marks[cell / 8] >> cell % 8 & 1;
}

#endif
