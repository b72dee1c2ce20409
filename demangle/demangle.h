/* C++ (Itanium ABI) and Rust (legacy and v0) symbols as source names. Knows nothing of ELF. */
#ifndef DEMANGLE_DEMANGLE_H
#define DEMANGLE_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Past any of these the result is DEMANGLE_OVER_LIMIT. */
enum {
	DEMANGLE_MAX_SYMBOL = 1 << 16, /* bytes of a mangled name */
	DEMANGLE_MAX_OUTPUT = 1 << 18, /* bytes of a demangled name, with its NUL */
	DEMANGLE_MAX_DEPTH = 1 << 9,   /* grammar rules inside one another */
	DEMANGLE_MAX_NODES = 1 << 15,  /* parts of a C++ name */
	DEMANGLE_MAX_WORK = 1 << 19,   /* steps, counting each repeat of a shared part */
};

enum demangle_form {
	DEMANGLE_FULL,      /* as c++filt -i prints it */
	DEMANGLE_QUALIFIED, /* no return type, parameters, qualifiers, ABI tag or clone suffix */
};

enum demangle_status {
	DEMANGLE_OK,
	DEMANGLE_PLAIN, /* not a mangled name */
	DEMANGLE_MALFORMED,
	DEMANGLE_OVER_LIMIT,
};

struct demangled {
	size_t length;
	size_t cost;                    /* steps plus bytes of output, whatever the result */
	char text[DEMANGLE_MAX_OUTPUT]; /* NUL-terminated */
};

/*
 * `symbol` has no @version. `out` holds a name only after DEMANGLE_OK. Allocates nothing and is not
 * reentrant. At the depth limit it needs up to 256 KiB of stack.
 */
enum demangle_status demangle(const char *symbol, enum demangle_form form, struct demangled *out);

/* As demangle(), but the result is DEMANGLE_OVER_LIMIT if the cost would pass `max_cost`. */
enum demangle_status demangle_within(const char *symbol, enum demangle_form form, uint64_t max_cost,
				     struct demangled *out);

/*
 * For a run of [A-Za-z0-9_]: true if a demangled name can contain it only when the symbol does too,
 * or when demangle_may_hide_words() holds for that symbol.
 */
bool demangle_keeps_word(const char *word, size_t length, bool ignore_case);

/* True for the rare symbol that spells letters in some code, such as a Rust string constant. */
bool demangle_may_hide_words(const char *symbol, size_t length);

/*
 * A symbol can hide a word in two ways. One is an escape: these two bytes, at a place for which
 * demangle_escapes_letter() holds.
 */
#define DEMANGLE_ESCAPE "$u"
bool demangle_escapes_letter(const char *place);

/*
 * The other is hex. This writes the word's digits, and returns how many. The digits of a letter in
 * the other case differ only in DEMANGLE_HEX_CASE_BIT.
 */
size_t demangle_word_in_hex(const char *word, uint8_t *digits, size_t room);
enum { DEMANGLE_HEX_CASE_BIT = '4' ^ '6' };

#endif
