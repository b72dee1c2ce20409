/* The paths of Rust's v0 mangling. */
#include "demangle/rust_v0.h"

/* <generic-arg> ::= L <base-62-number> | K <const> | <type> */
void rust_generic_arg(struct rust *r)
{
	if (rust_accept(r, 'L'))
		rust_lifetime(r, rust_base62(r));
	else if (rust_accept(r, 'K'))
		rust_constant_argument(r);
	else
		rust_type(r);
}

/* `::{closure#0}`, `::{shim:vtable#0}`: what the compiler made and the source does not name */
static void print_special_item(struct rust *r, char space, struct rust_identifier name,
			       uint64_t disambiguator)
{
	rust_put(r, "::{");
	if (space == 'C' || space == 'S')
		rust_put_phrase(r, space == 'C' ? RUST_CLOSURE : RUST_SHIM);
	else
		rust_put_bytes(r, &space, 1);
	if (name.length) {
		rust_put(r, ":");
		rust_put_identifier(r, name);
	}
	rust_put(r, "#");
	rust_put_number(r, disambiguator);
	rust_put(r, "}");
}

/* <nested-path> ::= N <namespace> <path> [<disambiguator>] <undisambiguated-identifier> */
static void nested_path(struct rust *r, rust_rule *parent)
{
	char space = rust_next(r);

	parent(r);

	uint64_t disambiguator = rust_tagged_number(r, 's');
	struct rust_identifier name = rust_identifier(r);

	if (is_upper(space)) {
		print_special_item(r, space, name, disambiguator);
	} else if (!is_lower(space)) {
		rust_fail(r);
	} else if (name.length) {
		rust_put(r, "::");
		rust_put_identifier(r, name);
	}
}

/*
 * <inherent-impl> ::= M <impl-path> <type>
 * <trait-impl> ::= X <impl-path> <type> <trait path>
 * <trait-definition> ::= Y <type> <trait path>
 */
static void qualified_path(struct rust *r, char tag)
{
	if (tag != 'Y') {
		rust_tagged_number(r, 's');
		rust_skip_path(r);
	}
	rust_put(r, "<");
	rust_type(r);
	if (tag != 'M') {
		rust_put_phrase(r, RUST_AS);
		rust_type_path(r);
	}
	rust_put(r, ">");
}

/*
 * <path> ::= C <identifier> | <nested-path> | <inherent-impl> | <trait-impl> | <trait-definition>
 *        ::= I <path> <generic-arg>* E | <backref>
 */
static void path(struct rust *r, bool is_value)
{
	rust_rule *same = is_value ? rust_value_path : rust_type_path;

	if (!budget_enter(&r->out.budget))
		return;

	char tag = rust_next(r);

	switch (tag) {
	case 'C':
		rust_tagged_number(r, 's');
		rust_put_identifier(r, rust_identifier(r));
		break;
	case 'N':
		nested_path(r, same);
		break;
	case 'M':
	case 'X':
	case 'Y':
		qualified_path(r, tag);
		break;
	case 'I':
		same(r);
		rust_put(r, is_value ? "::<" : "<");
		rust_list(r, rust_generic_arg, ", ");
		rust_put(r, ">");
		break;
	case 'B':
		rust_backref(r, same);
		break;
	default:
		rust_fail(r);
	}
	budget_leave(&r->out.budget);
}

void rust_value_path(struct rust *r)
{
	path(r, true);
}

void rust_type_path(struct rust *r)
{
	path(r, false);
}

void rust_skip_path(struct rust *r)
{
	bool was_silent = r->silent;

	r->silent = true;
	path(r, false);
	r->silent = was_silent;
}
