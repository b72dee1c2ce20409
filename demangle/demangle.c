/* The entry point: tells the manglings apart by their prefixes. */
#include "demangle/demangle.h"

#include "demangle/schemes.h"

enum scheme { SCHEME_NONE, SCHEME_ITANIUM, SCHEME_RUST_V0 };

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* Rust's legacy names pass for Itanium ones until their last component. */
static enum scheme scheme_of(const char *symbol)
{
	if (symbol[0] != '_')
		return SCHEME_NONE;
	if (symbol[1] == 'Z')
		return SCHEME_ITANIUM;
	if (symbol[1] == 'R' && is_one_of(symbol[2], "NICMXY"))
		return SCHEME_RUST_V0;
	/* c++filt leaves the newer _GLOBAL__sub_I_ alone. */
	if (symbol[1] == 'G' && strncmp(symbol, "_GLOBAL_", 8) == 0 &&
	    is_one_of(symbol[8], "._$") && is_one_of(symbol[9], "ID") && symbol[10] == '_')
		return SCHEME_ITANIUM;
	return SCHEME_NONE;
}

enum demangle_status demangle(const char *symbol, enum demangle_form form, struct demangled *out)
{
	return demangle_within(symbol, form, UINT64_MAX, out);
}

enum demangle_status demangle_within(const char *symbol, enum demangle_form form, uint64_t max_cost,
				     struct demangled *out)
{
	enum scheme scheme = scheme_of(symbol);

	out->cost = 0;
	if (scheme == SCHEME_NONE)
		return DEMANGLE_PLAIN;

	size_t length = strnlen(symbol, DEMANGLE_MAX_SYMBOL + 1);
	size_t withheld = max_cost < DEMANGLE_MAX_WORK ? DEMANGLE_MAX_WORK - (size_t)max_cost : 0;
	struct text text = { .start = out->text, .budget.work = withheld };

	if (length > DEMANGLE_MAX_SYMBOL)
		return DEMANGLE_OVER_LIMIT;
	if (scheme == SCHEME_RUST_V0)
		rust_v0_demangle(symbol, length, &text);
	else if (symbol[2] != 'N' || !rust_legacy_demangle(symbol, length, &text))
		itanium_demangle(symbol, length, form, &text);
	if (text.length == 0)
		budget_fail(&text.budget, DEMANGLE_MALFORMED);
	out->cost = text.budget.work - withheld + text.length;
	if (out->cost > max_cost)
		budget_fail(&text.budget, DEMANGLE_OVER_LIMIT);
	out->length = text.length;
	out->text[text.length] = '\0';
	return text.budget.status;
}

/*
 * This rests on two habits of the printers: every letter that they invent comes from a table, and
 * they never put an identifier beside other text without punctuation between them. So a word that
 * starts in an identifier also ends there, and its letters up to the first digit tell if it does.
 * The exception is a lone letter, such as a Rust lifetime or character constant.
 */
bool demangle_keeps_word(const char *word, size_t length, bool ignore_case)
{
	struct sought_word start = { word, 0, ignore_case };

	while (start.length < length && !is_digit(word[start.length++]))
		continue;
	return start.length > 1 && !itanium_invents(&start) && !rust_v0_invents(&start);
}

bool demangle_may_hide_words(const char *symbol, size_t length)
{
	if (length < 4 || symbol[0] != '_')
		return false;
	if (symbol[1] == 'R')
		return rust_v0_may_hide_words(symbol, length);
	return symbol[1] == 'Z' && symbol[2] == 'N' && is_digit(symbol[3]) &&
	       rust_legacy_may_hide_words(symbol, length);
}

/* The first letter is left out, since it may be that of an escape such as \n. */
size_t demangle_word_in_hex(const char *word, uint8_t *digits, size_t room)
{
	size_t count = 0;

	for (; count < room && word[1 + count / 2]; count++) {
		static const char hex[] = "0123456789abcdef";
		unsigned letter = (unsigned char)word[1 + count / 2];

		digits[count] = (uint8_t)hex[count % 2 ? letter % 16 : letter / 16];
	}
	return count;
}
