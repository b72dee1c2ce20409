/* Rust's v0 mangling: the whole symbol, its words, and the rules that the others are built from. */
#include "demangle/rust_v0.h"

#include "demangle/schemes.h"

static const char *const phrases[RUST_PHRASES] = {
	[RUST_AS] = " as ",     [RUST_CLOSURE] = "closure", [RUST_SHIM] = "shim",
	[RUST_MUT] = "mut ",    [RUST_CONST] = "const ",    [RUST_DYN] = "dyn ",
	[RUST_FOR] = "for<",    [RUST_UNSAFE] = "unsafe ",  [RUST_EXTERN] = "extern \"",
	[RUST_FN] = "fn(",      [RUST_IS] = " is ",         [RUST_NOT_NULL] = "!null",
	[RUST_FALSE] = "false", [RUST_TRUE] = "true",
};

#define LETTER(c) [(c) - 'a']

static const char *const basic_types[26] = {
	LETTER('a') = "i8",    LETTER('b') = "bool", LETTER('c') = "char", LETTER('d') = "f64",
	LETTER('e') = "str",   LETTER('f') = "f32",  LETTER('h') = "u8",   LETTER('i') = "isize",
	LETTER('j') = "usize", LETTER('l') = "i32",  LETTER('m') = "u32",  LETTER('n') = "i128",
	LETTER('o') = "u128",  LETTER('p') = "_",    LETTER('s') = "i16",  LETTER('t') = "u16",
	LETTER('u') = "()",    LETTER('v') = "...",  LETTER('x') = "i64",  LETTER('y') = "u64",
	LETTER('z') = "!",
};

bool rust_v0_invents(const struct sought_word *word)
{
	/* The last is a lifetime past 'z. */
	return texts_have_word(phrases, COUNT_OF(phrases), word) ||
	       texts_have_word(basic_types, COUNT_OF(basic_types), word) ||
	       text_has_word("_%", word);
}

void rust_fail(struct rust *r)
{
	budget_fail(&r->out.budget, DEMANGLE_MALFORMED);
	r->at = r->end;
}

/* Fails with NUL at the end. */
char rust_next(struct rust *r)
{
	if (r->at < r->end)
		return *r->at++;
	rust_fail(r);
	return '\0';
}

void rust_put_bytes(struct rust *r, const char *bytes, size_t length)
{
	if (!r->silent)
		text_put_bytes(&r->out, bytes, length);
}

void rust_put(struct rust *r, const char *punctuation)
{
	while (!r->silent && *punctuation)
		text_put_char(&r->out, *punctuation++);
}

void rust_put_number(struct rust *r, uint64_t number)
{
	if (!r->silent)
		text_put_number(&r->out, number);
}

void rust_put_phrase(struct rust *r, enum rust_phrase phrase)
{
	rust_put(r, phrases[phrase]);
}

/* <basic-type> ::= <lower-case letter> */
bool rust_put_basic_type(struct rust *r, char letter)
{
	if (!is_lower(letter) || !basic_types[letter - 'a'])
		return false;
	rust_put(r, basic_types[letter - 'a']);
	return true;
}

void rust_put_identifier(struct rust *r, struct rust_identifier identifier)
{
	if (!identifier.is_punycode)
		rust_put_bytes(r, identifier.bytes, identifier.length);
	else if (!r->silent)
		punycode_print(identifier.bytes, identifier.length, &r->out);
}

/* <base-62-number> ::= (<digit> | <lower> | <upper>)* _, where none means 0 and n means n + 1 */
uint64_t rust_base62(struct rust *r)
{
	enum { MAX_DIGITS = 11 }; /* of a 64-bit hash */
	uint64_t number = 0;

	for (int digits = 0; digits <= MAX_DIGITS; digits++) {
		char c = rust_next(r);

		if (c == '_')
			return digits ? number + 1 : 0;

		/* Without branches, which the digits of a hash would defeat. */
		unsigned digit =
			(unsigned)(is_digit(c) * (c - '0' + 1) + is_lower(c) * (c - 'a' + 11) +
				   is_upper(c) * (c - 'A' + 37));

		if (!digit)
			break;
		number = number * 62 + digit - 1;
	}
	rust_fail(r);
	return 0;
}

/* [<tag> <base-62-number>], where absence means 0: a <disambiguator> or a <binder> */
uint64_t rust_tagged_number(struct rust *r, char tag)
{
	return rust_accept(r, tag) ? rust_base62(r) + 1 : 0;
}

/* <undisambiguated-identifier> ::= [u] <decimal-number> [_] <bytes> */
struct rust_identifier rust_identifier(struct rust *r)
{
	bool is_punycode = rust_accept(r, 'u');
	char first = rust_next(r);
	size_t length = (size_t)(first - '0');

	while (length && length <= DEMANGLE_MAX_SYMBOL && is_digit(*r->at))
		length = length * 10 + (size_t)(*r->at++ - '0');
	rust_accept(r, '_');
	if (!is_digit(first) || length > (size_t)(r->end - r->at)) {
		rust_fail(r);
		return (struct rust_identifier){ r->at, 0, false };
	}
	r->at += length;
	return (struct rust_identifier){ r->at - length, length, is_punycode };
}

/* Every cycle in the grammar passes through here. */
void rust_descend(struct rust *r, rust_rule *rule)
{
	if (!budget_enter(&r->out.budget))
		return;
	rule(r);
	budget_leave(&r->out.budget);
}

/* <backref> ::= B <base-62-number>, after its B */
void rust_backref(struct rust *r, rust_rule *rule)
{
	size_t own_offset = (size_t)(r->at - 1 - r->start);
	uint64_t offset = rust_base62(r);
	const char *resume = r->at;

	if (offset >= own_offset) {
		rust_fail(r);
	} else if (!r->silent) {
		r->at = r->start + offset;
		rust_descend(r, rule);
		r->at = resume;
	}
}

/* <item>* E. Returns their number. */
size_t rust_list(struct rust *r, rust_rule *item, const char *separator)
{
	size_t count = 0;

	while (!rust_failed(r) && !rust_accept(r, 'E')) {
		if (count++)
			rust_put(r, separator);
		item(r);
	}
	return count;
}

/* T <item>* E, after its T */
void rust_tuple(struct rust *r, rust_rule *item)
{
	rust_put(r, "(");
	rust_put(r, rust_list(r, item, ", ") == 1 ? ",)" : ")");
}

/* <symbol-name> ::= _R <path> [<instantiating-crate>] [(. | $) <vendor-specific-suffix>] */
void rust_v0_demangle(const char *symbol, size_t length, struct text *out)
{
	struct rust r = {
		.start = symbol + 2, .at = symbol + 2, .end = symbol + length, .out = *out
	};

	rust_value_path(&r);
	if (is_upper(*r.at))
		rust_skip_path(&r);
	if (*r.at && *r.at != '.' && *r.at != '$')
		rust_fail(&r);
	*out = r.out;
}
