#include "find/spelling.h"

#include <string.h>

#include "support/strview.h"

static bool is_in_identifier(char c)
{
	return is_identifier_char(c) || c == '~' || (unsigned char)c >= 0x80;
}

/* `at` is at an opening bracket. */
static const char *past_brackets(const char *at)
{
	size_t depth = 0;

	do {
		if (*at == '<' || *at == '[')
			depth++;
		else if (*at == ']' || (*at == '>' && at[-1] != '-'))
			depth--;
	} while (*++at && depth);
	return at;
}

/* Brackets that follow an identifier hold arguments. Others hold the type, as in <T as Trait>. */
static struct strview next_identifier(const char **rest)
{
	const char *start = *rest, *end;

	while (*start && !is_in_identifier(*start))
		start++;
	for (end = start; is_in_identifier(*end);)
		end++;
	*rest = end;
	if (has_prefix(end, "::<") && !has_prefix(end, "::<impl "))
		*rest += strlen("::");
	while (**rest == '<' || **rest == '[')
		*rest = past_brackets(*rest);
	return strview_between(start, end);
}

struct strview spelling_last(const char *name)
{
	struct strview last = strview_of("");

	for (struct strview word; (word = next_identifier(&name)).length;)
		last = word;
	return last;
}

bool spelling_fits(const char *typed, const char *name)
{
	if (!strview_equals(spelling_last(typed), spelling_last(name)))
		return false;

	struct strview wanted = next_identifier(&typed);

	for (struct strview word; wanted.length && (word = next_identifier(&name)).length;)
		if (strview_equals(word, wanted))
			wanted = next_identifier(&typed);
	return !wanted.length;
}
