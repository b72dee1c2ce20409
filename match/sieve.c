#include "match/sieve.h"

#include "demangle/demangle.h"
#include "support/memory.h"

enum {
	MAX_COMPARED = 16, /* of a word, which bounds the work at each byte */
	CASE_BIT = 0x20,
	STRETCH = 1 << 13, /* stays in the nearest cache while each needle passes over it */
};

/* Bytes to seek, and how far the search has come. */
struct needle {
	const uint8_t *at, *unmarked;
	uint8_t bytes[MAX_COMPARED];
	size_t length;
	size_t rare[2]; /* the places of the bytes that are sought first */
	uint8_t fold;   /* the bits that do not count */
	bool is_escape;
};

typedef uint8_t block __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t block_halves __attribute__((vector_size(16)));

/* The first place before `end` that has the two rare bytes. memmem() is several times slower. */
static const uint8_t *find_pair(const struct needle *needle, const uint8_t *at, const uint8_t *end)
{
	enum { BLOCKS = 4 };
	size_t i = needle->rare[0], j = needle->rare[1];
	uint8_t fold = needle->fold, first = needle->bytes[i] | fold,
		second = needle->bytes[j] | fold;

	for (; end - at >= (ptrdiff_t)sizeof(block[BLOCKS]); at += sizeof(block[BLOCKS])) {
		const block *firsts = (const block *)(at + i), *seconds = (const block *)(at + j);
		block_halves found = { 0 };

		prefetch_ahead(at, STRETCH);
#pragma GCC unroll 4
		for (int k = 0; k < BLOCKS; k++)
			found |= (block_halves)(((firsts[k] | fold) == first) &
						((seconds[k] | fold) == second));
		if (found[0] | found[1])
			break;
	}
	/* One test, since either byte alone is too common to predict. */
	while (at < end && ((at[i] | fold) ^ first) | ((at[j] | fold) ^ second))
		at++;
	return at;
}

/* A byte from each half, since neighbours tend to come together. */
static void choose_rare_bytes(struct needle *needle)
{
	static const char commonest_first[] =
		"etro_ialncsEN1mdSpug/v2.bI"; /* in C++, Rust and Go */
	size_t best[2] = { 0 };

	needle->rare[0] = needle->rare[1] = 0;
	for (size_t i = 0; i < needle->length; i++) {
		size_t rarity =
			(size_t)(strchrnul(commonest_first, needle->bytes[i]) - commonest_first);
		bool half = i >= needle->length / 2;

		if (rarity >= best[half]) {
			best[half] = rarity;
			needle->rare[half] = i;
		}
	}
}

static bool is_at(const struct needle *needle, const uint8_t *place)
{
	if (needle->is_escape)
		return demangle_escapes_letter((const char *)place);
	for (size_t i = 0; i < needle->length; i++)
		if ((place[i] ^ needle->bytes[i]) & ~needle->fold)
			return false;
	return true;
}

bool sieve_finds(struct span bytes, const char *word)
{
	size_t length = strlen(word);
	struct needle needle = { .length = strnlen(word, MAX_COMPARED) };

	if (bytes.size < length)
		return false;
	memcpy(needle.bytes, word, needle.length);
	choose_rare_bytes(&needle);

	const uint8_t *end = bytes.bytes + bytes.size - length + 1;

	for (const uint8_t *at = bytes.bytes; (at = find_pair(&needle, at, end)) < end; at++)
		if (memcmp(at, word, length) == 0)
			return true;
	return false;
}

void sieve_add(struct sieve *sieve, uint64_t key)
{
	size_t cell = (size_t)(key >> sieve->cell_shift) % SIEVE_CELLS;

	sieve->marks[cell / 32] |= UINT32_C(1) << cell % 32;
}

/* Marks each string in which the needle starts before the offset `stop`. */
static void advance(struct sieve *sieve, const uint8_t *table, struct needle *needle, size_t stop)
{
	size_t room = sieve->limit > needle->length ? (size_t)sieve->limit - needle->length : 0;
	const uint8_t *at = needle->at, *end = table + (stop < room ? stop : room);

	/* Only Rust has many of this byte, and libc seeks one with the widest vectors there are. */
	if (needle->is_escape && at < end && !memchr(at, *DEMANGLE_ESCAPE, (size_t)(end - at)))
		at = end;
	for (; (at = find_pair(needle, at, end)) < end; at++) {
		if (!is_at(needle, at))
			continue;

		/* A linker lets a name share the end of a longer one, so any byte may start one. */
		const uint8_t *before =
			memrchr(needle->unmarked, 0, (size_t)(at - needle->unmarked));
		size_t from = (size_t)((before ? before : needle->unmarked) - table);

		needle->unmarked = at += strlen((const char *)at);
		for (size_t cell = from >> sieve->cell_shift;
		     cell <= (size_t)(at - table) >> sieve->cell_shift; cell++)
			sieve_add(sieve, cell << sieve->cell_shift);
	}
	needle->at = at;
}

void sieve_fill(struct sieve *sieve, struct span strings, const struct sieve_words *words)
{
	struct needle needles[2 * SIEVE_MAX_WORDS + 1];
	/* With codes, each word comes again in hex, and last comes the escape. */
	unsigned count = words->may_be_coded ? 2 * words->count + 1 : words->count;

	memset(sieve, 0, sizeof(*sieve));
	if (!words->count)
		return;
	sieve->limit = strings.size;
	while (sieve->limit >> sieve->cell_shift >= SIEVE_CELLS)
		sieve->cell_shift++;
	for (unsigned i = 0; i < count; i++) {
		struct needle *needle = &needles[i];
		bool is_escape = i == 2 * words->count;
		const char *word = is_escape ? DEMANGLE_ESCAPE : words->items[i % words->count];
		size_t length = strnlen(word, MAX_COMPARED);

		needle->at = needle->unmarked = strings.bytes;
		needle->is_escape = is_escape;
		needle->fold = CASE_BIT;
		memcpy(needle->bytes, word, length);
		if (i >= words->count && !is_escape) {
			length = demangle_word_in_hex(word, needle->bytes, MAX_COMPARED);
			needle->fold = DEMANGLE_HEX_CASE_BIT;
		}
		if (is_escape || !words->ignore_case)
			needle->fold = 0;
		needle->length = length;
		choose_rare_bytes(needle);
	}
	for (size_t done = 0; done < sieve->limit; done += STRETCH)
		for (unsigned i = 0; i < count; i++)
			advance(sieve, strings.bytes, &needles[i], done + STRETCH);
}
