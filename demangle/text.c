#include "demangle/text.h"

#include <inttypes.h>
#include <stdio.h>

void text_put_bytes(struct text *text, const char *bytes, size_t length)
{
	size_t at = text->length;

	if (length >= DEMANGLE_MAX_OUTPUT - at) {
		budget_fail(&text->budget, DEMANGLE_OVER_LIMIT);
		return;
	}
	text->length += length;
	memcpy(text->start + at, bytes, length);
}

void text_put_string(struct text *text, const char *string)
{
	text_put_bytes(text, string, strlen(string));
}

void text_put_number(struct text *text, uint64_t number)
{
	char digits[sizeof("18446744073709551615")];

	snprintf(digits, sizeof(digits), "%" PRIu64, number);
	text_put_string(text, digits);
}

void text_put_utf8(struct text *text, uint32_t code_point)
{
	static const unsigned char lead[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int trailing = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);

	text_put_char(text, (char)(lead[trailing] | code_point >> 6 * trailing));
	while (trailing--)
		text_put_char(text, (char)(0x80 | (code_point >> 6 * trailing & 0x3f)));
}

static bool same_letter(char a, char b, bool ignore_case)
{
	return a == b || (a == '%' && is_digit(b)) ||
	       (ignore_case && (is_lower(a) || is_upper(a)) && (a ^ ('a' - 'A')) == b);
}

bool text_has_word(const char *text, const struct sought_word *word)
{
	for (; text && *text; text++)
		for (size_t same = 0;
		     same_letter(text[same], word->letters[same], word->ignore_case);)
			if (++same == word->length)
				return true;
	return false;
}

bool texts_have_word(const char *const *texts, size_t count, const struct sought_word *word)
{
	for (size_t i = 0; i < count; i++)
		if (text_has_word(texts[i], word))
			return true;
	return false;
}
