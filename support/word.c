#include "support/word.h"

#include <string.h>

struct word word_of(const char *text)
{
	return (struct word){ text, strlen(text) };
}

struct word word_between(const char *start, const char *end)
{
	return (struct word){ start, (size_t)(end - start) };
}

struct word word_next(const char **list)
{
	const char *start = *list + strspn(*list, " \t");

	*list = start + strcspn(start, " \t");
	return word_between(start, *list);
}

bool word_equals(struct word a, struct word b)
{
	return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

bool word_is(struct word word, const char *text)
{
	return word_equals(word, word_of(text));
}

bool word_has_prefix(struct word word, const char *prefix)
{
	size_t length = strlen(prefix);

	return word.length >= length && word_is((struct word){ word.start, length }, prefix);
}

bool wordlist_has(const char *list, struct word word)
{
	for (struct word item; (item = word_next(&list)).length;)
		if (word_equals(item, word))
			return true;
	return false;
}

bool wordlist_has_prefix_of(const char *list, const char *text)
{
	for (struct word item; (item = word_next(&list)).length;)
		if (strncmp(text, item.start, item.length) == 0)
			return true;
	return false;
}
