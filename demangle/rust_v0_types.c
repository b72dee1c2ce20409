/* The types and lifetimes of Rust's v0 mangling. */
#include "demangle/rust_v0.h"

/* `index` counts outwards from the innermost bound lifetime; 0 is an erased one. */
void rust_lifetime(struct rust *r, uint64_t index)
{
	uint64_t position = r->bound_lifetimes - index;
	char letter = (char)(index && position < 26 ? 'a' + position : '_');

	rust_put(r, "'");
	rust_put_bytes(r, &letter, 1);
	if (index && position >= 26)
		rust_put_number(r, position);
}

/* [<binder>], where <binder> ::= G <base-62-number> */
static void binder(struct rust *r)
{
	uint64_t count = rust_tagged_number(r, 'G');

	if (count == 0)
		return;
	rust_put_phrase(r, RUST_FOR);
	while (count-- && budget_spend(&r->out.budget, 1)) {
		r->bound_lifetimes++;
		rust_lifetime(r, 1);
		rust_put(r, count ? ", " : "> ");
	}
}

/* <abi> ::= C | <undisambiguated-identifier>, with underscores for its hyphens */
static void abi(struct rust *r)
{
	rust_put_phrase(r, RUST_EXTERN);

	size_t start = r->out.length;

	if (rust_accept(r, 'C'))
		rust_put(r, "C");
	else
		rust_put_identifier(r, rust_identifier(r));
	for (size_t i = start; i < r->out.length; i++)
		if (r->out.start[i] == '_')
			r->out.start[i] = '-';
	rust_put(r, "\" ");
}

/* <fn-sig> ::= [<binder>] [U] [K <abi>] <type>* E <return type> */
static void function_signature(struct rust *r)
{
	uint64_t bound_lifetimes = r->bound_lifetimes;

	binder(r);
	if (rust_accept(r, 'U'))
		rust_put_phrase(r, RUST_UNSAFE);
	if (rust_accept(r, 'K'))
		abi(r);
	rust_put_phrase(r, RUST_FN);
	rust_list(r, rust_type, ", ");
	rust_put(r, ")");
	if (!rust_accept(r, 'u')) {
		rust_put(r, " -> ");
		rust_type(r);
	}
	r->bound_lifetimes = bound_lifetimes;
}

/* A trait's <path>, with the bracket of its arguments, if any, left open for the bindings. */
static void open_trait_path(struct rust *r)
{
	if (rust_accept(r, 'B')) {
		rust_backref(r, open_trait_path);
		return;
	}

	bool is_generic = rust_accept(r, 'I');

	rust_type_path(r);
	if (is_generic) {
		rust_put(r, "<");
		rust_list(r, rust_generic_arg, ", ");
	}
	r->bracket_is_open = is_generic;
}

/* <dyn-trait> ::= <path> (p <undisambiguated-identifier> (<type> | K <const>))* */
static void dyn_trait(struct rust *r)
{
	open_trait_path(r);

	bool is_open = r->bracket_is_open;

	while (!rust_failed(r) && rust_accept(r, 'p')) {
		rust_put(r, is_open ? ", " : "<");
		is_open = true;
		rust_put_identifier(r, rust_identifier(r));
		rust_put(r, " = ");
		rust_generic_arg(r);
	}
	if (is_open)
		rust_put(r, ">");
}

/* D [<binder>] <dyn-trait>* E <lifetime> */
static void trait_object(struct rust *r)
{
	uint64_t bound_lifetimes = r->bound_lifetimes;

	rust_put_phrase(r, RUST_DYN);
	binder(r);
	rust_list(r, dyn_trait, " + ");
	r->bound_lifetimes = bound_lifetimes;
	if (!rust_accept(r, 'L'))
		rust_fail(r);

	uint64_t lifetime = rust_base62(r);

	if (lifetime) {
		rust_put(r, " + ");
		rust_lifetime(r, lifetime);
	}
}

/* (R | Q) [<lifetime>] <type> */
static void reference(struct rust *r, bool is_mutable)
{
	uint64_t lifetime = rust_accept(r, 'L') ? rust_base62(r) : 0;

	rust_put(r, "&");
	if (lifetime) {
		rust_lifetime(r, lifetime);
		rust_put(r, " ");
	}
	if (is_mutable)
		rust_put_phrase(r, RUST_MUT);
	rust_type(r);
}

/* <pattern> ::= R <const> <const> | O <pattern>+ E | N */
static void pattern(struct rust *r)
{
	if (!budget_enter(&r->out.budget))
		return;
	if (rust_accept(r, 'R')) {
		rust_constant(r);
		rust_put(r, "..=");
		rust_constant(r);
	} else if (rust_accept(r, 'O')) {
		rust_list(r, pattern, " | ");
	} else if (rust_accept(r, 'N')) {
		rust_put_phrase(r, RUST_NOT_NULL);
	} else {
		rust_fail(r);
	}
	budget_leave(&r->out.budget);
}

/*
 * <type> ::= A <type> <const> | S <type> | T <type>* E | R ... | Q ... | P <type> | O <type>
 *        ::= F <fn-sig> | D <dyn-bounds> <lifetime> | W <type> <pattern> | <backref>
 */
static void compound_type(struct rust *r)
{
	char tag = rust_next(r);

	switch (tag) {
	case 'A':
	case 'S':
		rust_put(r, "[");
		rust_type(r);
		if (tag == 'A') {
			rust_put(r, "; ");
			rust_constant(r);
		}
		rust_put(r, "]");
		break;
	case 'T':
		rust_tuple(r, rust_type);
		break;
	case 'R':
	case 'Q':
		reference(r, tag == 'Q');
		break;
	case 'P':
	case 'O':
		rust_put(r, "*");
		rust_put_phrase(r, tag == 'P' ? RUST_CONST : RUST_MUT);
		rust_type(r);
		break;
	case 'F':
		function_signature(r);
		break;
	case 'D':
		trait_object(r);
		break;
	case 'W':
		rust_type(r);
		rust_put_phrase(r, RUST_IS);
		pattern(r);
		break;
	case 'B':
		rust_backref(r, rust_type);
		break;
	default:
		if (!rust_put_basic_type(r, tag))
			rust_fail(r);
	}
}

/* <type> ::= <path> | <basic-type> | ... */
void rust_type(struct rust *r)
{
	char tag = *r->at;

	if (tag == 'N' || tag == 'I' || tag == 'C' || tag == 'M' || tag == 'X' || tag == 'Y')
		rust_type_path(r);
	else
		rust_descend(r, compound_type);
}
