#include "support/wordlist.h"

#include <string.h>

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
