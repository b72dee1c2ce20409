/* Matches names against the user's pattern. Bytes are compared, as in the C locale. */
#ifndef NAMES_H
#define NAMES_H

#include <regex.h>

#include "demangle/demangle.h"
#include "match/literals.h"

enum pattern_syntax { SYNTAX_BASIC, SYNTAX_EXTENDED, SYNTAX_FIXED };

/* What becomes of the compiler's copies of a matching function, if their own names do not match. */
enum clone_rule { CLONES_IGNORED, CLONES_NOTED, CLONES_TAKEN_IF_ALONE, CLONES_TAKEN };

/* What becomes of the inlined copies of a matching function, without -a. */
enum inlined_rule { INLINED_IGNORED, INLINED_NOTED, INLINED_TAKEN };

struct pattern {
	const char *text;     /* each of its lines is an alternative */
	const char *excluded; /* by -N, in the same form; or NULL */
	enum pattern_syntax syntax;
	bool ignore_case, whole_name, demangle;
	enum clone_rule clones;
	enum inlined_rule inlined;
	bool selects_usdt;    /* in place of functions */
	bool allows_shards;   /* all functions may come in shards; see find/shards.h */
	bool selects_inlined; /* the inlined ones too, so that DWARF is required */
};

/* A symbol's name, in each of the forms that a pattern may match. */
struct name {
	const char *symbol;
	const char *shown;   /* the symbol, or its demangled form */
	const char *version; /* or NULL */
	bool is_default_version;
	bool is_split_off; /* as f.cold is, so it must not match by its qualified name */
};

/* Never copied. */
struct matcher {
	struct pattern pattern;
	struct literals literals;
	regex_t *regexps; /* one is enough to match */
	size_t regexp_count;
	bool is_plain; /* one line without an operator, which needs no regexp */
	bool sees_versions, checks_extent;
	char *spelled; /* the name that the pattern spells out, less anchors and escapes */
	char *subject;
	size_t subject_capacity;
};

/* Returns NULL or a whole message; free the matcher either way. */
const char *matcher_compile(struct matcher *matcher, const struct pattern *pattern);
void matcher_free(struct matcher *matcher);

/* Returns the words for the coarse step of the shortcut, which sifts a whole string table. */
struct sieve_words matcher_sieve_words(const struct matcher *matcher);

/* This is the shortcut. It returns false only if the symbol cannot match, demangled or not. */
bool matcher_may_match(const struct matcher *matcher, const char *symbol, size_t length,
		       const char *version);

enum match { MATCH_NONE, MATCH_FOUND, MATCH_EXACT /* is the very name that the pattern spells */ };

enum match matcher_match(struct matcher *matcher, const struct name *name);

/* Where a .symtab name's @VERSION or @@VERSION starts: at `length` if it has none. */
size_t name_version_start(const char *symbol, size_t length);

/*
 * Returns `shown`; or if that was demangled, the name without its return type and parameters, in
 * `buffer`.
 */
const char *name_qualified(const char *symbol, const char *shown, struct demangled *buffer);

#endif
