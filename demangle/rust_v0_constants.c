/* The constants of Rust's v0 mangling. c++filt knows only integers, booleans and characters. */
#include "demangle/rust_v0.h"
#include "demangle/schemes.h"

struct hex {
	const char *digits;
	size_t count;
};

static const char *skip_hex_digits(const char *at, const char *end)
{
	while (at < end && hex_value(*at) >= 0)
		at++;
	return at;
}

/* <const-data> ::= <hex-digit>* _ */
static struct hex constant_data(struct rust *r)
{
	const char *digits = r->at;

	r->at = skip_hex_digits(digits, r->end);

	struct hex hex = { digits, (size_t)(r->at - digits) };

	budget_spend(&r->out.budget, hex.count);
	if (!rust_accept(r, '_'))
		rust_fail(r);
	return hex;
}

static uint32_t small_value(const char *digits, size_t count)
{
	uint32_t value = 0;

	while (count--)
		value = value << 4 | (uint32_t)hex_value(*digits++);
	return value;
}

/* [n] <const-data>, of up to 128 bits, in decimal */
static void integer(struct rust *r, bool is_signed)
{
	enum { MAX_HEX_DIGITS = 32, MAX_DECIMAL_DIGITS = 39 };
	char decimal[MAX_DECIMAL_DIGITS];
	size_t first = sizeof(decimal) - 1;

	if (is_signed && rust_accept(r, 'n'))
		rust_put(r, "-");

	struct hex hex = constant_data(r);

	if (hex.count == 0 || hex.count > MAX_HEX_DIGITS) {
		rust_fail(r);
		return;
	}
	decimal[first] = '0';
	for (size_t i = 0; i < hex.count; i++) {
		int carry = hex_value(hex.digits[i]);

		for (size_t j = sizeof(decimal); j-- > first; carry /= 10) {
			carry += (decimal[j] - '0') * 16;
			decimal[j] = (char)('0' + carry % 10);
		}
		for (; carry; carry /= 10)
			decimal[--first] = (char)('0' + carry % 10);
	}
	rust_put_bytes(r, decimal + first, sizeof(decimal) - first);
}

/* b <const-data> */
static void boolean(struct rust *r)
{
	struct hex hex = constant_data(r);

	if (hex.count != 1 || *hex.digits > '1')
		rust_fail(r);
	else
		rust_put_phrase(r, *hex.digits == '1' ? RUST_TRUE : RUST_FALSE);
}

/* `hex` spells the character. Copying its digits from the symbol invents no word. */
static void print_character(struct rust *r, struct hex hex, bool is_plain)
{
	uint32_t value = small_value(hex.digits, hex.count);
	char byte = (char)value;

	if (value == '\t' || value == '\n' || value == '\r') {
		rust_put(r, value == '\t' ? "\\t" : value == '\n' ? "\\n" : "\\r");
	} else if (is_plain) {
		rust_put_bytes(r, &byte, 1);
	} else {
		while (hex.count > 1 && *hex.digits == '0')
			hex = (struct hex){ hex.digits + 1, hex.count - 1 };
		rust_put(r, "\\u{");
		rust_put_bytes(r, hex.digits, hex.count);
		rust_put(r, "}");
	}
}

/* c <const-data>. Like c++filt, this escapes the space and the tilde but not the quote. */
static void character(struct rust *r)
{
	struct hex hex = constant_data(r);
	uint32_t value = small_value(hex.digits, hex.count);

	if (hex.count == 0 || hex.count > 8)
		rust_fail(r);
	rust_put(r, "'");
	print_character(r, hex, value > ' ' && value < '~');
	rust_put(r, "'");
}

/* e <const-data>, two digits for each byte of UTF-8, after its e */
static void string(struct rust *r)
{
	/* Accept none that rust_v0_may_hide_words() would miss. */
	size_t before = (size_t)(r->at - r->start);
	bool is_findable = memchr(r->start, 'K', before) && (r->at[-2] == 'R' || r->at[-2] == 'K');
	struct hex hex = constant_data(r);

	budget_spend(&r->out.budget, before / 64);
	if (!is_findable || hex.count % 2)
		rust_fail(r);
	rust_put(r, "\"");
	for (size_t i = 0; i < hex.count && !rust_failed(r); i += 2) {
		uint32_t byte = small_value(hex.digits + i, 2);

		if (byte == '"' || byte == '\\')
			rust_put(r, "\\");
		print_character(r, (struct hex){ hex.digits + i, 2 }, byte >= ' ' && byte != 0x7f);
	}
	rust_put(r, "\"");
}

/* [<disambiguator>] <undisambiguated-identifier> <const> */
static void named_field(struct rust *r)
{
	rust_tagged_number(r, 's');
	rust_put_identifier(r, rust_identifier(r));
	rust_put(r, ": ");
	rust_constant(r);
}

/* V <path> (U | T <const>* E | S <named field>* E) */
static void variant(struct rust *r)
{
	rust_value_path(r);
	if (rust_accept(r, 'T')) {
		rust_put(r, "(");
		rust_list(r, rust_constant, ", ");
		rust_put(r, ")");
	} else if (rust_accept(r, 'S')) {
		rust_put(r, " { ");
		rust_list(r, named_field, ", ");
		rust_put(r, " }");
	} else if (!rust_accept(r, 'U')) {
		rust_fail(r);
	}
}

/*
 * <const> ::= <type letter> <const-data> | p | <backref>
 *         ::= R <const> | Q <const> | A <const>* E | T <const>* E | V <path> <fields>
 */
static void any_constant(struct rust *r)
{
	char tag = rust_next(r);

	if (tag == 'B') {
		rust_backref(r, rust_constant);
	} else if (tag == 'p') {
		rust_put(r, "_");
	} else if (tag == 'b') {
		boolean(r);
	} else if (tag == 'c') {
		character(r);
	} else if (tag == 'e' || (tag == 'R' && rust_accept(r, 'e'))) {
		rust_put(r, tag == 'e' ? "*" : "");
		string(r);
	} else if (tag == 'R' || tag == 'Q') {
		rust_put(r, "&");
		if (tag == 'Q')
			rust_put_phrase(r, RUST_MUT);
		rust_constant(r);
	} else if (tag == 'A') {
		rust_put(r, "[");
		rust_list(r, rust_constant, ", ");
		rust_put(r, "]");
	} else if (tag == 'T') {
		rust_tuple(r, rust_constant);
	} else if (tag == 'V') {
		variant(r);
	} else if (tag && strchr("aslxnihtmyoj", tag)) {
		integer(r, strchr("aslxni", tag));
	} else {
		rust_fail(r);
	}
}

void rust_constant(struct rust *r)
{
	rust_descend(r, any_constant);
}

/* As a generic argument, anything but a literal needs braces. */
void rust_constant_argument(struct rust *r)
{
	if (rust_accept(r, 'B')) {
		rust_backref(r, rust_constant_argument);
		return;
	}

	char tag = *r->at;
	bool is_literal = tag == 'R' ? r->at[1] == 'e' : is_lower(tag) && tag != 'e';

	rust_put(r, is_literal ? "" : "{");
	rust_constant(r);
	rust_put(r, is_literal ? "" : "}");
}

static bool is_string_data(const char *digits)
{
	const char *end = digits;

	while (hex_value(*end) >= 0)
		end++;
	return end > digits && *end == '_';
}

static bool has_string_after(char tag, const char *at, const char *end)
{
	while ((at = memchr(at, tag, (size_t)(end - at))) && ++at < end)
		if (*at == 'e' && is_string_data(at + 1))
			return true;
	return false;
}

/* Only a string constant does: Punycode keeps the ASCII of an identifier as it is, and in order. */
bool rust_v0_may_hide_words(const char *symbol, size_t length)
{
	const char *first = memchr(symbol, 'K', length), *end = symbol + length;

	return first && (has_string_after('R', first, end) || has_string_after('K', first, end));
}
