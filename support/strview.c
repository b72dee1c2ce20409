#include "support/strview.h"

#include <string.h>

struct strview strview_between(const char *start, const char *end)
{
	return (struct strview){ start, (size_t)(end - start) };
}

struct strview strview_next_word(const char **list)
{
	const char *start = *list + strspn(*list, " \t");

	*list = start + strcspn(start, " \t");
	return strview_between(start, *list);
}

bool strview_equals(struct strview a, struct strview b)
{
	return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

bool strview_is(struct strview word, const char *text)
{
	return strview_equals(word, strview_of(text));
}

bool strview_has_prefix(struct strview word, const char *prefix)
{
	size_t length = strlen(prefix);

	return word.length >= length && strview_is((struct strview){ word.start, length }, prefix);
}

bool wordlist_has(const char *list, struct strview word)
{
	for (struct strview item; (item = strview_next_word(&list)).length;)
		if (strview_equals(item, word))
			return true;
	return false;
}

bool wordlist_has_prefix_of(const char *list, const char *text)
{
	for (struct strview item; (item = strview_next_word(&list)).length;)
		if (strncmp(text, item.start, item.length) == 0)
			return true;
	return false;
}
