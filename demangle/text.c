#include "demangle/text.h"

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
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	text_put_bytes(text, digits + first, sizeof(digits) - first);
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

bool text_has_word(const char *text, size_t size, const struct sought_word *word)
{
	for (; size >= word->length; text++, size--)
		for (size_t same = 0;
		     same_letter(text[same], word->letters[same], word->ignore_case);)
			if (++same == word->length)
				return true;
	return false;
}
