/* Rust's legacy mangling: an Itanium nested name with $escapes$, whose last component is a hash. */
#include "demangle/schemes.h"
#include "support/memory.h"

enum { PREFIX_LENGTH = sizeof("_ZN") - 1, HASH_DIGITS = 16, MIN_DISTINCT_HASH_DIGITS = 5 };

struct component {
	const char *start, *end;
};

static const struct {
	const char *code;
	char character;
} escapes[] = {
	{ "$LT$", '<' }, { "$GT$", '>' }, { "$C$", ',' },  { "$RF$", '&' },
	{ "$LP$", '(' }, { "$RP$", ')' }, { "$BP$", '*' }, { "$SP$", '@' },
};

/* <component> ::= <length> <bytes>, following the one in `component` */
static bool next_component(struct component *component, const char *symbol_end)
{
	const char *at = component->end;
	size_t length = 0;

	while (is_digit(*at) && length <= DEMANGLE_MAX_SYMBOL)
		length = length * 10 + (size_t)(*at++ - '0');
	if (length == 0 || length > (size_t)(symbol_end - at))
		return false;
	*component = (struct component){ at, at + length };
	return true;
}

/* h and 16 hex digits. Like c++filt, take one with few different digits for a C++ name. */
static bool is_hash(struct component component)
{
	unsigned seen = 0, distinct = 0;

	if (component.end - component.start != 1 + HASH_DIGITS || *component.start != 'h')
		return false;
	for (const char *at = component.start + 1; at < component.end; at++) {
		int digit = hex_value(*at);

		if (digit < 0)
			return false;
		distinct += !(seen >> digit & 1);
		seen |= 1U << digit;
	}
	return distinct >= MIN_DISTINCT_HASH_DIGITS;
}

/* $u <two hex digits> $, for printable ASCII only, as in c++filt. Otherwise 0. */
static char decode_hex_escape(const char *at, const char *end)
{
	if (end - at < 5 || at[1] != 'u' || at[4] != '$')
		return 0;

	int high = hex_value(at[2]), low = hex_value(at[3]);

	return (char)(high >= 2 && high <= 7 && low >= 0 ? high * 16 + low : 0);
}

/* Returns what follows the escape. After an unknown one, the rest of the component is kept. */
static const char *print_escape(const char *at, const char *end, struct text *out)
{
	char character = decode_hex_escape(at, end);

	if (character) {
		text_put_char(out, character);
		return at + 5;
	}
	for (size_t i = 0; i < COUNT_OF(escapes); i++) {
		size_t length = strlen(escapes[i].code);

		if (length <= (size_t)(end - at) && memcmp(at, escapes[i].code, length) == 0) {
			text_put_char(out, escapes[i].character);
			return at + length;
		}
	}
	text_put_bytes(out, at, (size_t)(end - at));
	return end;
}

static void print_component(struct component component, struct text *out)
{
	const char *at = component.start, *end = component.end;

	/* rustc adds the underscore so that the component starts like an identifier. */
	if (end - at >= 2 && at[0] == '_' && at[1] == '$')
		at++;
	while (at < end) {
		const char *start = at;

		if (*at == '$') {
			at = print_escape(at, end, out);
		} else if (end - at >= 2 && at[0] == '.' && at[1] == '.') {
			text_put_bytes(out, "::", 2);
			at += 2;
		} else {
			do
				at++;
			while (at < end && *at != '$' && *at != '.');
			text_put_bytes(out, start, (size_t)(at - start));
		}
	}
}

/* _ZN <component>+ <hash component> E [. <suffix>] */
bool rust_legacy_demangle(const char *symbol, size_t length, struct text *out)
{
	const struct component none = { symbol + PREFIX_LENGTH, symbol + PREFIX_LENGTH };
	struct component component = none;
	size_t count = 0;

	/* Few C++ functions end like that, and this spares the others a pass. */
	if (symbol[length - 1] != 'E' && !memchr(symbol, '.', length))
		return false;
	while (next_component(&component, symbol + length))
		count++;
	if (count < 2 || component.end[0] != 'E' || (component.end[1] && component.end[1] != '.') ||
	    !is_hash(component))
		return false;
	component = none;
	for (size_t i = 0; i < count - 1 && next_component(&component, symbol + length); i++) {
		if (i > 0)
			text_put_bytes(out, "::", 2);
		print_component(component, out);
	}
	return true;
}

/* rustc escapes only punctuation, but nothing stops a name from spelling a letter that way. */
bool demangle_escapes_letter(const char *place)
{
	return is_word_character(
		decode_hex_escape(place, place + strnlen(place, sizeof("$u00$") - 1)));
}

bool rust_legacy_may_hide_words(const char *symbol, size_t length)
{
	const char *end = symbol + length;

	for (const char *at = symbol; (at = memchr(at, '$', (size_t)(end - at))); at++)
		if (is_word_character(decode_hex_escape(at, end)))
			return true;
	return false;
}
