#include "match/sieve.h"

#include "demangle/demangle.h"

/* Only this much of a word is compared, which bounds the work at each byte. */
enum { MAX_COMPARED = 16, CASE_BIT = 0x20, LEAST_CELL_SHIFT = 3 };

/* Where `first` stands `distance` bytes before `last`, once `fold` is set in both. */
struct pair {
	uint8_t first, last, fold;
	size_t distance;
};

typedef uint8_t block __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t block_halves __attribute__((vector_size(16)));

/* The first place of the pair from `at` on, or `end`. memmem() takes five times as long. */
static const char *find_pair(const char *at, const char *end, struct pair pair)
{
	for (; (size_t)(end - at) >= pair.distance + 2 * sizeof(block); at += 2 * sizeof(block)) {
		const block *firsts = (const block *)at,
			    *lasts = (const block *)(at + pair.distance);
		block_halves found = (block_halves)((((firsts[0] | pair.fold) == pair.first) &
						     ((lasts[0] | pair.fold) == pair.last)) |
						    (((firsts[1] | pair.fold) == pair.first) &
						     ((lasts[1] | pair.fold) == pair.last)));

		if (found[0] | found[1])
			break;
	}
	for (; (size_t)(end - at) > pair.distance; at++)
		if ((uint8_t)(at[0] | pair.fold) == pair.first &&
		    (uint8_t)(at[pair.distance] | pair.fold) == pair.last)
			return at;
	return end;
}

static void mark(struct sieve *sieve, size_t from, size_t to)
{
	for (size_t cell = from >> sieve->cell_shift; cell <= to >> sieve->cell_shift; cell++)
		sieve->marks[cell / 8] |= (uint8_t)(1 << cell % 8);
}

/* Marks each string that holds `word`, or with `is_code` one in which `word` starts a code. */
static void mark_strings(struct sieve *sieve, struct span strings, const char *word, size_t length,
			 bool ignore_case, bool is_code)
{
	const char *start = (const char *)strings.bytes, *end = start + strings.size,
		   *unmarked = start;
	uint8_t fold = ignore_case ? CASE_BIT : 0;
	struct pair pair = { (uint8_t)(word[0] | fold), (uint8_t)(word[length - 1] | fold), fold,
			     length - 1 };

	for (const char *at = start; (at = find_pair(at, end, pair)) < end; at++) {
		if (is_code ? !demangle_is_code(at)
			    : (ignore_case ? strncasecmp : strncmp)(at, word, length) != 0)
			continue;

		/* A linker lets a name share the end of a longer one, so any byte may start one. */
		const char *before = memrchr(unmarked, 0, (size_t)(at - unmarked));

		at = strchr(at, '\0');
		mark(sieve, (size_t)((before ? before : unmarked) - start), (size_t)(at - start));
		unmarked = at;
	}
}

void sieve_fill(struct sieve *sieve, struct span strings, const struct sieve_words *words)
{
	sieve->size = words->count ? strings.size : 0;
	sieve->cell_shift = LEAST_CELL_SHIFT;
	if (!sieve->size)
		return;
	while (sieve->size >> sieve->cell_shift >= SIEVE_CELLS)
		sieve->cell_shift++;
	memset(sieve->marks, 0, (sieve->size >> sieve->cell_shift) / 8 + 1);
	for (unsigned i = 0; i < words->count; i++)
		mark_strings(sieve, strings, words->items[i],
			     strnlen(words->items[i], MAX_COMPARED), words->ignore_case, false);
	for (const char *code = DEMANGLE_CODE_STARTS; words->may_be_coded && *code; code += 2)
		mark_strings(sieve, strings, code, 2, false, true);
}
