/* Walks a target's function symbols, from all its sources of names, and finds their code. */
#ifndef FIND_SYMBOLS_H
#define FIND_SYMBOLS_H

#include "find/target.h"
#include "match/sieve.h"

/* A defined function's symbol, from any source. Valid during the visit only; its strings last. */
struct target_symbol {
	struct elf_symbol raw;
	size_t name_length; /* of raw.name, with any version */
	const struct elf *source;
	struct elf_section section; /* in `source`; of size 0 if it has none */
};

typedef void target_visitor(const struct target_symbol *symbol, void *context);

/* Visits every name of every function; one may come twice. Returns NULL or a whole message. */
const char *target_each_symbol(const struct target *target, target_visitor *visit, void *context);

/* Tells which symbols a visitor wants, so that other names need not be read. Zeros pass all. */
struct symbol_filter {
	struct sieve_words words;
	const struct sieve *addresses;     /* in place of words; it leaves out Go's table too */
	const struct address_range *range; /* of values; every IFUNC passes */
	bool wants_labels;                 /* symbols that have no type */
};

/* Visits the same, but may leave out what does not pass the filter. */
const char *target_sift_symbols(const struct target *target, const struct symbol_filter *filter,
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
