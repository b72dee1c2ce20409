/* The state and the rules that the files for Rust's v0 mangling share. They print as they parse. */
#ifndef DEMANGLE_RUST_V0_H
#define DEMANGLE_RUST_V0_H

#include "demangle/text.h"

struct rust {
	const char *start;    /* after the _R, from where back-references count */
	const char *at, *end; /* *end is NUL */
	struct text out;
	uint64_t bound_lifetimes;
	bool silent;          /* in a part that is parsed but not printed */
	bool bracket_is_open; /* what open_trait_path() found */
};

/* All that the printer adds with two letters in a row, apart from the basic types. */
enum rust_phrase {
	RUST_AS,
	RUST_CLOSURE,
	RUST_SHIM,
	RUST_MUT,
	RUST_CONST,
	RUST_DYN,
	RUST_FOR,
	RUST_UNSAFE,
	RUST_EXTERN,
	RUST_FN,
	RUST_IS,
	RUST_NOT_NULL,
	RUST_FALSE,
	RUST_TRUE,
	RUST_PHRASES,
};

struct rust_identifier {
	const char *bytes;
	size_t length;
	bool is_punycode;
};

typedef void rust_rule(struct rust *r);

/* rust_v0.c */
void rust_fail(struct rust *r);
char rust_next(struct rust *r);
void rust_put(struct rust *r, const char *punctuation);
void rust_put_bytes(struct rust *r, const char *bytes, size_t length);
void rust_put_number(struct rust *r, uint64_t number);
void rust_put_phrase(struct rust *r, enum rust_phrase phrase);
bool rust_put_basic_type(struct rust *r, char letter);
void rust_put_identifier(struct rust *r, struct rust_identifier identifier);
uint64_t rust_base62(struct rust *r);
uint64_t rust_tagged_number(struct rust *r, char tag);
struct rust_identifier rust_identifier(struct rust *r);
void rust_descend(struct rust *r, rust_rule *rule);
void rust_backref(struct rust *r, rust_rule *rule);
size_t rust_list(struct rust *r, rust_rule *item, const char *separator);
void rust_tuple(struct rust *r, rust_rule *item);

/* punycode.c: appends the identifier as UTF-8, or fails the budget of `out`. */
void punycode_print(const char *bytes, size_t length, struct text *out);

/* rust_v0_paths.c */
void rust_value_path(struct rust *r);
void rust_type_path(struct rust *r);
void rust_skip_path(struct rust *r);
void rust_generic_arg(struct rust *r);

/* rust_v0_types.c */
void rust_type(struct rust *r);
void rust_lifetime(struct rust *r, uint64_t index);

/* rust_v0_constants.c */
void rust_constant(struct rust *r);
void rust_constant_argument(struct rust *r);

static inline bool rust_accept(struct rust *r, char c)
{
	if (*r->at != c)
		return false;
	r->at++;
	return true;
}

static inline bool rust_failed(const struct rust *r)
{
	return r->out.budget.status != DEMANGLE_OK;
}

#endif
