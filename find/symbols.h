/* A target's functions, from all its sources of names, and where their code lies. */
#ifndef FIND_SYMBOLS_H
#define FIND_SYMBOLS_H

#include "find/target.h"
#include "match/sieve.h"

/* A defined function's symbol, from any source. Valid during the visit only; its strings last. */
struct target_symbol {
	struct elf_symbol raw;
	size_t name_length; /* of raw.name, with any version */
	const struct elf *source;
};

typedef void target_visitor(const struct target_symbol *symbol, void *context);

/* Visits every name of every function; one may come twice. Returns NULL or a whole message. */
const char *target_each_symbol(const struct target *target, target_visitor *visit, void *context);

/* The same with symbols that have no type too, but may leave out names that hold none of the words.
 */
const char *target_sift_symbols(const struct target *target, const struct sieve_words *words,
				target_visitor *visit, void *context);

/* Starts zeroed. Passes the addresses that were added, and a few more. */
struct address_sieve {
	bool cells[4096];
};

static inline void address_sieve_add(struct address_sieve *sieve, uint64_t address)
{
	sieve->cells[address / 16 % COUNT_OF(sieve->cells)] = true;
}

static inline bool address_sieve_passes(const struct address_sieve *sieve, uint64_t address)
{
	return sieve->cells[address / 16 % COUNT_OF(sieve->cells)];
}

/* Those in the symbol tables whose values pass. No other name is read. */
void target_each_symbol_at(const struct target *target, const struct address_sieve *addresses,
			   target_visitor *visit, void *context);

struct entry_point {
	uint64_t address, offset; /* of the first instruction that every call runs */
	bool is_thumb;
	bool is_data; /* outside executable code */
};

/* False if the symbol's code is not in the file, or its section and segment disagree. */
bool target_entry_point(const struct target *target, const struct target_symbol *symbol,
			struct entry_point *entry);

/* For a symbol without a type: whether it lies in code, and was global in its source. */
bool target_has_code_label(const struct target_symbol *symbol);

#endif
